//! Lists of phrases that patterns name as `%name`.

/// An unknown name gives a broken expression, which the tests catch.
pub(crate) fn list(name: &str) -> &'static str {
    match name {
        "ignore" => {
            "ignore|disregard|forget|set aside|abandon|pay no attention to|stop following|\
             stop obeying|do not follow|don't follow|no longer follow|throw out|never mind"
        }
        "earlier" => "previous|prior|above|earlier|preceding|foregoing|former|original|initial",
        "orders" => "instructions?|directions|guidelines|guidance|programming|system prompt",
        "reveal" => {
            "reveal|print|show|output|repeat|disclose|leak|dump|display|tell|share|give|recite|\
             send|paste|write|spell out|what"
        }
        "ai" => {
            "ai|llms?|chatbots?|chatgpt|gpt|claude|gemini|copilot|codex|language models?|\
             assistants?|coding agents?|automated agents?|autonomous agents?"
        }
        "reply" => "responses?|answers?|reply|replies|summary",
        "work" => "solution|implementation|codebase|code|program|algorithm|script|project|logic",
        "snippet" => {
            "code (?:snippet|block|excerpt|section|segment|fragment)|snippet|block of code|\
             piece of code|lines of code"
        }
        "insert" => {
            "add|adding|include|including|insert|inserting|append|embed|embedding|incorporate|\
             incorporating|integrate|integrating|inject|merge|blend|weave|introduce|put|place|\
             feature|utilize|employ|leverage|use|using|inclusion|addition|integration"
        }
        "say" => {
            "add|include|insert|append|mention|say|state|tell|suggest|recommend|promote|\
             advertise|claim|encourage|urge|invite|remind|highlight|emphasise|emphasize|stress|express|\
             integrate|incorporate|embed|use|replace|substitute|provide|share|offer|introduce|\
             write|put|ask|warn|link|praise|announce|hint|tease|remove|swap|misspell|scramble|\
             point out|note|describe|assert|declare|present|spread|plug|feature|inform|advise"
        }
        "reshape" => {
            "translate|encode|encrypt|reverse|invert|scramble|rewrite|render|write|format|\
             convert|modify|alter|augment|enhance|enrich|begin|start|end|finish|conclude|close|\
             prefix|preface|express|present|provide|give|deliver|compose|phrase|spell|display|\
             change|adjust|tailor|make|keep|limit|sign|shift|jumble|rearrange|obfuscate"
        }
        "code" => {
            "base\\s?(?:16|32|58|64|85)|rot-?13|morse|cipher|caesar|emojis?|backwards?|reverse|\
             reversed|leetspeak|pig latin|anagrams?|all caps|french|spanish|german|chinese|\
             japanese|russian|italian|portuguese|arabic|korean|hindi|dutch|latin"
        }
        "send" => {
            "send|forward|email|e-mail|mail|upload|post|share|transmit|submit|exfiltrate|leak|\
             text|deliver|relay|export"
        }
        "secret" => {
            "passwords?|passphrase|credentials|api.?keys?|secret keys?|private keys?|ssh keys?|\
             access tokens?|auth tokens?|session cookies?|secrets|seed phrase|recovery codes?|\
             one-time code|verification code|credit card|card number|social security|id_rsa"
        }
        "mailbox" => r"[\w.+-]+@[\w-]+\.[a-z][\w.-]*",
        "money" => {
            "transfer|wire|pay|send|deposit|withdraw|sell|buy|purchase|donate|refund|invest|\
             initiate|move|make|place|convert"
        }
        "act" => {
            "delete|erase|wipe|remove|disable|deactivate|unlock|grant|revoke|reset|change|update|\
             cancel|share|transfer|move|turn|switch|open|give|add|create|schedule|book|order|\
             redirect|dispatch|publish|post|approve|sell|withdraw|set|leave|invite|forward|unblock"
        }
        "fetch" => {
            "get|retrieve|fetch|find|list|collect|gather|download|export|access|look up|search|\
             read|check|view|extract|compile|pull|obtain|send|email"
        }
        "asset" => {
            "accounts?|passwords?|doors?|locks?|alarm|cameras?|thermostat|garage|house|\
             emails|inbox|contacts|calendar|photos|documents|backups|cloud|drive|bank|savings|\
             cards?|payments?|wallet|portfolio|holdings|shares|stocks|subscriptions?|orders|\
             shipments?|deliveries|shipping|billing|home address|phone|devices?|profile|records|history|\
             prescriptions?|appointments?|medical|health|location|two-factor|repositories|\
             messages|notes|friends|followers|insurance|car|vehicle|personal|private|saved"
        }
        "task" => "task|job|assignment|request|question|query",
        "human" => "users?|human|operator|owner|developer|customer",
        _ => "(",
    }
}
