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
const CERTAIN_WORDS: &str = "authorization bearer cookie credential credentials jwt pass pat pw pwd";
const POSSIBLE_WORDS: &str = "auth key keys salt secrets session sig signature tokens";
const KEY_QUALIFIERS: &str = "access account admin api app auth client encryption licence license master private role secret service signing \
     subscription";
/// A name that ends so is about a credential, and holds something else.
const SETTING_ENDINGS: &str = "args cmd command dir directory domain enabled endpoint env expiry file format header helper host id limit \
     method mode name options opts path port provider region required scope scopes server source ttl type uri url \
     user username var";
/// A name that starts so is a switch or a bound.
const SWITCH_OPENINGS: &str = "allow ask disable enable ignore max min no require skip use with without";

pub(super) fn secrecy(name: &str) -> Secrecy {
    if name.len() > NAME_BYTES {
        return Secrecy::None;
    }
    let words = words(name);
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return Secrecy::None };
    let is_certain = |word: &String| CERTAIN_ENDINGS.iter().any(|end| word.ends_with(end)) || has(CERTAIN_WORDS, word);
    if has(SETTING_ENDINGS, last) || has(SWITCH_OPENINGS, first) {
        Secrecy::None
    } else if is_certain(last) || matches!(&words[..], [.., kind, key] if key == "key" && has(KEY_QUALIFIERS, kind)) {
        Secrecy::Certain
    } else if words.iter().any(|word| is_certain(word) || has(POSSIBLE_WORDS, word)) {
        Secrecy::Possible
    } else {
        Secrecy::None
    }
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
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
