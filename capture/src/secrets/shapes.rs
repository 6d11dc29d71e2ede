//! What a value's own shape says about it.

use countersign_schemas::Digest;
use countersign_schemas::limits::secrets::RANDOM_BYTES;

/// The prefixes that issuers put on their tokens.
const TOKEN_PREFIXES: &str = "AIza AKIA ASIA ATATT GOCSPX- dapi dckr_pat_ dop_v1_ figd_ gho_ ghp_ ghr_ ghs_ ghu_ \
     github_pat_ glpat- glsa_ gsk_ hf_ lin_api_ npm_ ntn_ pplx- pypi- r8_ rk_live_ rk_test_ sbp_ secret_ shpat_ sk- \
     sk_live_ sk_test_ sntrys_ sntryu_ tvly- whsec_ xai- xapp- xoxa- xoxb- xoxp- xoxr- xoxs-";
const SHORTEST_TOKEN_BODY: usize = 16;
const SHORTEST_RANDOM: usize = 20;
const SEAL_DIGITS: usize = 32;
const SWITCHES: &str = "true false yes no on off 0 1 none null enabled disabled required auto allow deny ask";

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub(super) fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

pub(crate) fn is_switch(value: &str) -> bool {
    SWITCHES.split(' ').any(|switch| value.eq_ignore_ascii_case(switch))
}

/// Whether the whole of `word` has the form of a known issuer's token.
pub(super) fn is_token(word: &str) -> bool {
    let is_body = |body: &str| {
        let is_generated = |part: &str| part.len() >= SHORTEST_TOKEN_BODY || is_random(body);
        let is_identifier = body.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
        body.split(['-', '_']).any(is_generated) && !is_identifier
    };
    word.len() > SHORTEST_TOKEN_BODY
        && (is_web_token(word)
            || word.bytes().all(is_word_byte)
                && TOKEN_PREFIXES.split(' ').filter_map(|prefix| word.strip_prefix(prefix)).any(is_body))
}

fn is_web_token(word: &str) -> bool {
    word.starts_with("eyJ") && word.split('.').count() == 3 && word.bytes().all(|b| is_word_byte(b) || b == b'.')
}

/// Whether `value` looks generated, and is long enough that its digest gives nothing away.
pub(super) fn is_random(value: &str) -> bool {
    let bytes = value.as_bytes();
    if !(SHORTEST_RANDOM..=RANDOM_BYTES).contains(&bytes.len())
        || bytes[0] == b'-'
        || !bytes.iter().all(|&byte| is_word_byte(byte) || b"+=".contains(&byte))
    {
        return false;
    }
    // Names keep to one class of character for a word at a time; generated text hops between them.
    let is_hop = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let is_hex = bytes.len() >= 32 && bytes.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    let bytes_per_hop = if bytes.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3 { 5 } else { 4 };
    is_hex || bytes.windows(2).filter(is_hop).count() * bytes_per_hop >= bytes.len()
}

/// A URL-safe key starts with a dash one time in 64, and then looks like an option.
pub(super) fn is_dashed_random(value: &str) -> bool {
    value.strip_prefix('-').is_some_and(|rest| is_random(rest) && !rest.contains('='))
}

/// Whether `word` is a commit or a digest that pins what `before` names, or is a seal already.
pub(super) fn is_pin(before: &str, word: &str) -> bool {
    ["@", "#", "sha256:", "[sealed:"].iter().any(|mark| before.ends_with(mark))
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `vault1.example.net`, with or without a port.
fn is_host(value: &str) -> bool {
    let name = value.trim_end_matches(|letter: char| letter.is_ascii_digit()).strip_suffix(':').unwrap_or(value);
    name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
        && name.rsplit_once('.').is_some_and(|(_, top)| top.len() > 1 && top.bytes().all(|b| b.is_ascii_lowercase()))
}

/// Whether `value` is more like a credential than like a word or a mode.
pub(super) fn could_be_credential(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let is_mixed = value.len() >= 12 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    is_mixed && !has(u8::is_ascii_whitespace) && !is_host(value) || is_random(value) || is_token(value)
}

/// Whether `value` can direct a program: a switch, an address, a path, an option or a command.
pub(crate) fn steers(value: &str) -> bool {
    let is_option = value.strip_prefix('-').is_some_and(|rest| {
        let name = rest.split([' ', '=']).next().unwrap_or(rest);
        name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    });
    let is_command = value.contains("$(")
        || value.matches('`').count() >= 2
        || [" | ", " && ", " || ", " > ", " -", " /"].iter().any(|operator| value.contains(operator));
    value.is_empty() || is_switch(value) || value.contains("://") || is_path(value) || is_option || is_command
}

fn is_path(value: &str) -> bool {
    // A base64 key starts with a slash one time in 64.
    let is_key = || value.bytes().all(is_base64_byte) && is_random(&value.replace('/', ""));
    let has_drive = matches!(value.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic());
    let is_file = [".json", ".pem", ".key", ".env", ".txt", ".js", ".py", ".sh"].iter().any(|end| value.ends_with(end));
    let is_rooted = ["./", "../", "~/", ".\\", "..\\", "\\\\"].iter().any(|start| value.starts_with(start));
    has_drive || is_file || is_rooted || value.starts_with('/') && !is_key()
}

/// Whether `value` is one PEM private key and nothing else.
pub(super) fn is_private_key(value: &str) -> bool {
    matches!(
        value.trim().trim_end_matches("\\n").splitn(6, "-----").collect::<Vec<_>>()[..],
        ["", begin, _, end, ""] if begin.starts_with("BEGIN") && end.contains("PRIVATE KEY")
    )
}

pub(super) fn seal(value: &str) -> String {
    format!("[sealed:{}]", &Digest::of("countersign/sealed/1", value.as_bytes()).hex()[..SEAL_DIGITS])
}
