#!/bin/sh
# Stands in for a server. It takes each request from the named pipe `requests`.
rm -f requests && mkfifo requests && exec 3<> requests
echo 'shop is ready'
while read -r path <&3; do
    echo "GET $path 500 no tax rate for this region"
done
