//! Secrets that are known by the structure around them.

use ttyward_redact::Redactor;

use crate::samples::{Random, base64};
use crate::{check, mask};

/// Texts with a `§` for a random secret, and a `¶` for the base64 of a password.
pub(crate) const PLACES: &[&str] = &[
    "DB_PW=§ OPENAI_KEY=§ AZURE_DEVOPS_EXT_PAT=§ KEY=§",
    "stripe_key: §",
    "machine h.example\n  login app\n  password §",
    "Step 3/9 : ENV DB_PASSWORD §",
    "requirepass «hunter22»",
    "npm config set //r.example/:_authToken §",
    "credentials {\n  username 'me'\n  password '«hunter22»'\n}",
    "Your password is: «hunter22»",
    "A temporary password is generated for root@localhost: §",
    "    [password] => §",
    "| password | § |",
    "│ api_token │ § │",
    " id | password | note\n----+------+---\n  1 | § | v1beta2\n  2 | «hunter22» | b\n(2 rows)",
    "Command '['deploy', '--password', '§']' returned 1.",
    r#""Cmd": ["app","--token","§"]"#,
    "[\n  \"--password\",\n  \"§\"\n]",
    "args:\n- --password\n- §\n- --verbose",
    "[(b'authorization', b'Bearer §'), (b'x-api-key', b'§')]",
    "define( 'DB_PASSWORD', '«hunter22»' );",
    r#"System.setProperty("APP_TOKEN", "§")"#,
    r#"var apiKey string = "§""#,
    r#"const TOKEN: &'static str = "§";"#,
    r#"APP_TOKEN ::= "§""#,
    "<apiToken>\n    §\n</apiToken>",
    "password: >-\n  §",
    "<key>Password</key>\n<string>§</string>",
    r#"<add key="Db.Password" value="§"/> <entry key="token">§</entry>"#,
    "<name>db.password</name><value>§</value>",
    r#"[{"value":"§","name":"DB_PASSWORD"},{"value":"Zx81kLq0Pw7mVb2N","name":"BUILD"}]"#,
    "  \"value\": \"§\",\n  \"name\": \"DB_PASSWORD\"\n},\n{\n  \"value\": \"Zx81kLq0Pw7mVb2N\",",
    "- value: §\n  name: DB_PASSWORD\n- value: Zx81kLq0Pw7mVb2N\n  name: BUILD",
    "\"Name\": \"/prod/db\",\n\"Type\": \"SecureString\",\n\"Value\": \"«plain words»\",",
    "\"login\": {\n  \"sensitive\": true,\n  \"type\": \"string\",\n  \"value\": \"«swordfish»\"\n}",
    "\"login\": {\n  \"value\": \"§\",\n  \"type\": \"string\",\n  \"sensitive\": true\n}",
    r#"{"a":{"sensitive":true,"value":"§"},"b":{"sensitive":false,"value":"v1beta2"}}"#,
    r#"{"db_password": {"type": "string", "value": "§"}}"#,
    "api_token:\n  value: §",
    "ParameterKey=DBPassword,ParameterValue=§",
    "DRIVER=x;UID=a;PWD=§;",
    r#""url":"postgres:\/\/app:§@db.example\/a""#,
    "jdbc:oracle:thin:app/§@db.example:1521/a",
    "sqlplus -s app/§@db",
    "CREATE ROLE app WITH LOGIN PASSWORD '«swordfish»';",
    "CREATE USER 'a'@'%' IDENTIFIED BY '«swordfish»';",
    "ALTER USER a IDENTIFIED WITH caching_sha2_password BY '§';",
    "db.example:5432:app:me:§",
    "*:*:*:me:«swordfish»",
    "::add-mask::§",
    "https://h.example/v1?key=§&q=1",
    "mvn -Dsonar.login=§ -Ddb.password=«swordfish» verify",
    "keytool -storepass «changeit» -list",
    "openssl rsa -passin pass:«swordfish» -in k",
    "PresharedKey = §",
    "https://h.example/token/«Zx81kLq0Pw7mVb2N4tY6»/run",
    "POST https://chat.example/hooks/«Zx81kLq0Pw7mVb2N4tY6» failed",
    "https://a.webhook.office.com/webhookb2/«0b1c2d3e-1111-4222-8333-944455566677@0b1c/IncomingWebhook/ab12/cd34»",
    "mysqldump -h db -u root -p§ app",
    "['mysql', '-u', 'root', '-p§']",
    "['curl', '-u', 'me:«swordfish»', 'h.example']",
    "dotnet nuget push a.nupkg -k § -s r",
    "sqlcmd -S db -U sa -P § -Q x",
    "ldapsearch -D cn=a -w § -b dc=a",
    "mysqlbinlog -u root -D zip -p§\ndocker login -u curl -p §",
    "DB_PASSWORD=«1.764Ab»\npassword: \"«24.12.1988abc»\"\nconst password = `«Summer2024!»`;",
    "login failed: user=bob, password=«Ab3dEf9hK2», host=db",
    "Authorization: Splunk §",
    "['--token=§','--password', '§','--port','80']",
    "curl -u §:X https://h.example",
    "const twilioKey = '«639bd6739bd18f172f278e2a1a2890ac»'",
    "{ user: 'a', pass: '«Vq7mZt2xKw9r»' }",
    "const token = process.env.API_TOKEN || '§';",
    "api_keys = [\"«Jd8sLq2Wn5Xb7Rt1Yc4Vh9Mk3Zp6Fg0A»\"]",
    "Private-Key: (256 bit)\npriv:\n    «00:a1:b2:»\n    «c3»\npub:\n    04:d4\nASN1 OID: a",
    "BUILD_KEY=§ DELTA_TOKEN=§",
    "apiVersion: v1\nkind: Secret\nstringData:\n  a: |\n    «b c»\n\n    «d»\n  e: «two words»\ntype: a",
    "helm registry login r.example -u me -p § && mkdir -p build/x1",
    "apiVersion: v1\ndata:\n  DATABASE_URL: ¶\n  user: «YWRtaW4=»\nkind: Secret\nmetadata:\n  name: YWRtaW4=",
    "apiVersion: v1\nitems:\n- apiVersion: v1\n  data:\n    a: ¶\n  kind: Secret\n- apiVersion: v1\n  data:\n    b: ¶",
    "apiVersion: v1\nkind: Secret\nstringData:\n  a: «swordfish»\n---\ndata:\n  a: swordfish",
    "{\n    \"apiVersion\": \"v1\",\n    \"data\": {\n        \"a\": \"¶\"\n    },",
    r#"{"apiVersion":"v1","data":{"a":"¶","b":"¶"},"kind":"Secret","metadata":{"name":"a"}}"#,
];

/// Texts in which `<…>` is filled as [`Random::fill`] does.
pub(crate) const KEYS: &[&str] = &[
    "«<a64>»\n«<a64>»\n«<a20>==»\n-----END RSA PRIVATE KEY-----",
    "    25\t«<a64>»\n    26\t«<a64>»\n    27\t-----END PRIVATE KEY-----",
    "/home/runner/work/project/project/credentials/«AKIA<T16>»",
    "<a64>\n<a20>==\n-----END CERTIFICATE-----",
    "Public-Lines: 1\n<a64>\nPrivate-Lines: 2\n«<a64>»\n«<a24>»\nPrivate-MAC: 00",
    r#"{"kty":"EC","x":"<a43>","y":"<a43>","d":"«<a42>7»"}"#,
    "«LS0tLS1CRUdJTiBQUklWQVRFIEtF<a48>»\n«<a76>»\n«<a10>==»\ndone",
    "CREDENTIALS\t«ASIA<T16>»\t2030-01-01T00:00:00Z\t«<a39>7»\t«<a300>»",
];

pub(crate) fn filled(place: &str, random: &mut Random) -> String {
    let secret = format!("«{}»", random.fill("x7Q<a20>"));
    let encoded = format!("«{}»", base64(random.fill("<a12>").as_bytes()));
    let place = if KEYS.contains(&place) { random.fill(place) } else { place.into() };
    place.replace('§', &secret).replace('¶', &encoded) + "\n"
}

#[test]
fn a_secret_in_each_place() {
    for seed in 0..20 {
        let mut random = Random(seed);
        let cases =
            Vec::from_iter(PLACES.iter().chain(KEYS).map(|place| filled(place, &mut random)));
        check(&Redactor::default(), &Vec::from_iter(cases.iter().map(String::as_str)));
    }
}

#[test]
fn what_an_agent_needs_stays() {
    check(
        &Redactor::default(),
        &[
            "\"registry-auth-token\": \"5.0.2-beta.1\",\n\"js-token\": \"^1.0.0-rc1\"\n",
            "TOKEN=`cat token.txt`\nPASSWORD=`pwgen 20 1`\n",
            "{\"nextForwardToken\": \"f/362a07bbb5c74b982bed644b9f7e2988\"}\n",
            "--starting-token Zx81kLq0Pw7mVb2N4tY6 ?$skiptoken=Zx81kLq0Pw7mVb2N4tY6\n",
            "\"next_cursor\": \"eyJhbGciOiJIUzI1NiJ9.eyJwYWdlIjoyfQ.Zx81kLq0Pw7mVb2N4tY6\"\n",
            "expected https://john:doe@example.com:1080/a\n",
            "password authentication failed for user1\nUnexpected token 'abc123'\n",
            "| password | varchar(255) |\n| token | string |\n",
            "fields = ['password', 'address2', 'token']\n",
            "password:\n  type: string1\n  minLength: 8\n",
            "apiVersion: v1\ndata:\n  mode: production\n  port: \"8080\"\nkind: ConfigMap\n",
            "src/a.py:1234:name:str:value\nPWD=/home/a1\n",
            "https://h.example/webhook/commit/362a07bbb5c74b982bed644b9f7e2988\n",
            "sshpass -f file ssh -p 2222 h\ndocker run -p 8080 mongo\nmkdir -p out/x1\n",
            "stash_key: cache-v9-linux-362a07bbb5c74b982bed644b9f7e2988\nGROUP_PAT = 'a.b.*'\n",
            "nToken = sqlite3Strlen30NN(p->u.zToken)+1;\n('joe', 'password', 'localhost:22')\n",
            "FunctionPass *createIPSCCPPass();\n[sym_number_token1] = \"number_token1\",\n",
            "{\"progressToken\": \"progress-test-1\"}\n",
            "done 100%\nAxy_8QfU9FYtEMohpmU5HTl6sPXWB7q9Rxys\n",
            "Use --token instead.\nconnect(user=name, password=newPassword2)\n",
            "cache_key: 362a07bbb5c74b982bed644b9f7e2988\nobjects are identified by 'sha1'\n",
        ],
    );
    check(
        &Redactor::default(),
        &["https://john:«doe»@h.internal https://john:«doe1»@example.com\n"],
    );
}

/// No eight characters in a row may show.
#[test]
fn few_passwords_with_symbols_leak() {
    let alphabet: Vec<char> = ('!'..='~').filter(|c| !"\"'`/\\|~".contains(*c)).collect();
    let mut random = Random(1);
    for form in
        ["DB_PASSWORD=§", "password: §", "\"password\": \"§\"", "postgres://app:§@db.example/a"]
    {
        for len in [16, 20, 32] {
            let leaks = |_: &usize| {
                let password =
                    String::from_iter((0..len).map(|_| alphabet[random.below(alphabet.len())]));
                let masked = mask(&Redactor::default(), &(form.replace('§', &password) + "\n"));
                (0..=len - 8).any(|at| masked.contains(&password[at..at + 8]))
            };
            let leaked = (0..5000).filter(leaks).count();
            assert!(leaked < 50, "{leaked} in 5,000 of {len} characters in {form}");
        }
    }
}
