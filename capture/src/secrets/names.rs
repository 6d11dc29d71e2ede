//! What a name says about its value.

use countersign_schemas::limits::secrets::NAME_BYTES;

/// How surely a name announces a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    None,
    /// `PROJECT_KEY`, `--auth`: the value's shape decides.
    Possible,
    Certain,
}

/// These also end a word, as in `PGPASSWORD`.
const CERTAIN_ENDINGS: &[&str] =
    &["token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey"];
const CERTAIN_WORDS: &str =
    "authorization bearer cookie credential credentials creds jwt mnemonic pass passcode pat pw pwd";
const POSSIBLE_WORDS: &str = "auth key keys salt secrets session sig signature tokens";
const KEY_QUALIFIERS: &str = "access account admin api app auth client encryption licence license master private role secret service signing \
     subscription";
/// A name that ends so is about a credential, and holds something else.
const SETTING_ENDINGS: &str = "account addr address args arn audience backend bucket cmd command dir directory domain email enabled \
     endpoint env expiry file format header helper host hostname id issuer limit method mode name options opts path \
     policy port project provider proxy realm region required role scope scopes server service source store tenant \
     ttl type uri url user username var vault version";
/// After a credential's name they only say which one it is, as in `DB_PASSWORD_PROD`.
const VARIANTS: &str = "base dev live local new old primary prod production secondary staging test value";
/// A name that starts so is a switch or a bound.
const SWITCH_OPENINGS: &str = "allow ask disable enable ignore max min no require skip use with without";

pub(super) fn secrecy(name: &str) -> Secrecy {
    if name.len() > NAME_BYTES {
        return Secrecy::None;
    }
    let mut words = words(name);
    words.pop_if(|last| has(VARIANTS, last));
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return Secrecy::None };
    let is_certain = |word: &String| CERTAIN_ENDINGS.iter().any(|end| word.ends_with(end)) || has(CERTAIN_WORDS, word);
    let is_key = matches!(&words[..], [.., kind, key] if has("key keys", key) && has(KEY_QUALIFIERS, kind));
    // `--no-token` takes no value, but a variable may belong to a product whose name starts with such a word.
    let may_be_switch = has(SWITCH_OPENINGS, first);
    if has(SETTING_ENDINGS, last) || may_be_switch && name.starts_with('-') {
        Secrecy::None
    } else if (is_certain(last) || is_key) && !may_be_switch {
        Secrecy::Certain
    } else if words.iter().any(|word| is_certain(word) || has(POSSIBLE_WORDS, word)) {
        Secrecy::Possible
    } else {
        Secrecy::None
    }
}

/// Whether a shell may read the value, as with `headersHelper` and `GIT_SSH_COMMAND`.
pub(super) fn is_command(name: &str) -> bool {
    let ends_with = |ending: &str| {
        name.get(name.len().saturating_sub(ending.len())..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
    };
    ["command", "cmd", "helper"].into_iter().any(ends_with)
}

fn has(list: &str, word: &str) -> bool {
    // Few words are listed, and a search rules the rest out far sooner than a split.
    list.contains(word) && list.split(' ').any(|listed| listed == word)
}

/// The lower-case words of a snake, kebab or camel case name, without its digits.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for character in name.chars() {
        if character.is_ascii_alphabetic() {
            let continues =
                previous.is_ascii_uppercase() || (previous.is_ascii_lowercase() && character.is_lowercase());
            match words.last_mut() {
                Some(word) if continues => word.push(character.to_ascii_lowercase()),
                _ => words.push(character.to_ascii_lowercase().into()),
            }
        }
        previous = character;
    }
    words
}
