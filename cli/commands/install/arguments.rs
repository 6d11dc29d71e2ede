//! Splits a package manager's arguments. An option that is not listed might change what is installed, and is refused.

use countersign_capture::secrets;

use crate::error::Failure;

/// An option's spellings, the first of which is passed on. It ends in `=` if the option takes a value.
pub type Known = &'static str;

pub struct Arguments {
    pub packages: Vec<String>,
    options: Vec<(&'static str, Option<String>)>,
}

impl Arguments {
    pub fn parse(words: &[String], known: &[&[Known]]) -> Result<Self, Failure> {
        let mut parsed = Self { packages: Vec::new(), options: Vec::new() };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                parsed.packages.push(word.clone());
                continue;
            }
            let (name, attached) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let option = known.concat().into_iter().find(|option| spellings(option).any(|spelling| spelling == name));
            let Some(option) = option.filter(|option| option.ends_with('=') || attached.is_none()) else {
                let listed: Vec<_> = known.concat().into_iter().map(first_spelling).collect();
                return Err(Failure::new(format!(
                    "`{}` is not understood and could change what is installed, so nothing was run",
                    secrets::mask_text(name)
                ))
                .hint(format!("the options understood here are {}", listed.join(" "))));
            };
            let value = match attached {
                _ if !option.ends_with('=') => None,
                Some(value) => Some(value.to_owned()),
                None => Some(words.next().ok_or_else(|| Failure::new(format!("`{name}` needs a value")))?.clone()),
            };
            parsed.options.push((first_spelling(option), value));
        }
        Ok(parsed)
    }

    pub fn has(&self, name: &str) -> bool {
        self.options.iter().any(|(option, _)| *option == name)
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.options.iter().filter(move |(option, _)| *option == name).filter_map(|(_, value)| value.as_deref())
    }

    /// The given options that are among `lists`, each as one word, so that no value can pose as a package or option.
    pub fn among(&self, lists: &[&[Known]]) -> Vec<String> {
        let is_listed = |name: &str| lists.concat().into_iter().any(|option| first_spelling(option) == name);
        let word = |(name, value): &(&str, Option<String>)| match value {
            Some(value) => format!("{name}={value}"),
            None => (*name).to_owned(),
        };
        self.options.iter().filter(|(name, _)| is_listed(name)).map(word).collect()
    }
}

fn spellings(option: Known) -> impl Iterator<Item = &'static str> {
    option.trim_end_matches('=').split('|')
}

fn first_spelling(option: Known) -> &'static str {
    spellings(option).next().unwrap_or(option)
}

/// For a folder, a git source, an alias or anything else that has no fixed bytes to check.
pub fn unsupported(package: &str, forms: &str) -> Failure {
    Failure::about(secrets::mask_value("", package), "this form of package cannot be checked, so nothing was run")
        .hint(format!("give {forms}"))
}
