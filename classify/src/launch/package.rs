//! Which package a command line runs.

/// The options of package runners that take the next word as their value.
const VALUE_OPTIONS: &str = "--registry --cache --userconfig --prefix --node-options -c --call -w --workspace --with \
     --with-requirements --with-editable --python --index --index-url -i --extra-index-url --default-index \
     --find-links -f --directory --project --env-file --constraints --cache-dir --exclude-newer --pip-args";
/// Those of `docker run` that take none.
const CONTAINER_SWITCHES: &str =
    "--rm --init --interactive --tty --detach --privileged --read-only --quiet --publish-all --no-healthcheck";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Registry {
    Npm,
    PyPi,
    Container,
}

/// The package that `npx`, `uvx`, `docker run` or a like runner fetches and starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchedPackage {
    registry: Registry,
    name: String,
    version: Option<String>,
    /// Which word of the command line names it.
    pub(super) position: usize,
}

impl LaunchedPackage {
    /// The package that a program and its arguments run, if the program is a known runner.
    pub fn of(words: &[impl AsRef<str>]) -> Option<Self> {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let start = if matches!(words[..], [shell, "/c" | "/C", ..] if program(shell) == "cmd") { 2 } else { 0 };
        let (registry, verbs) = match (program(words.get(start)?), &words[start + 1..]) {
            ("npx" | "pnpx" | "bunx", _) => (Registry::Npm, 0),
            ("npm", ["exec" | "x", ..]) | ("pnpm" | "yarn", ["dlx", ..]) | ("bun", ["x", ..]) => (Registry::Npm, 1),
            ("uvx", _) => (Registry::PyPi, 0),
            ("pipx", ["run", ..]) => (Registry::PyPi, 1),
            ("uv", ["tool", "run", ..]) => (Registry::PyPi, 2),
            ("docker" | "podman", ["run", ..]) => (Registry::Container, 1),
            _ => return None,
        };
        let mut rest = words.iter().copied().enumerate().skip(start + 1 + verbs);
        while let Some((position, word)) = rest.next() {
            let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            if !word.starts_with('-') {
                return Some(Self::named(registry, word, position));
            } else if registry.names_package(option) {
                let (position, spec) = attached.map(|spec| (position, spec)).or_else(|| rest.next())?;
                return Some(Self::named(registry, spec, position));
            } else if attached.is_none() && registry.takes_value(option) {
                rest.next();
            }
        }
        None
    }

    /// Its name in its registry, without the version.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether both are one package, at any version.
    pub fn is_same_package(&self, other: &Self) -> bool {
        (self.registry, &self.name) == (other.registry, &other.name)
    }

    /// The version, range or tag that is asked for; `latest` if none is.
    pub fn version(&self) -> &str {
        self.version.as_deref().unwrap_or("latest")
    }

    /// Whether the same words may fetch other code tomorrow.
    pub(super) fn floats(&self) -> bool {
        let version = self.version();
        let release = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        let numbers = release.split('.').take_while(|part| part.starts_with(|first: char| first.is_ascii_digit()));
        let is_range = version.contains(['*', ' ', ',', '|']);
        let is_commit = version.len() >= 40 && version.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_local = self.name.starts_with(['.', '/', '~', '$']) || self.name.starts_with("file:");
        let needed = if self.registry == Registry::PyPi { 1 } else { 3 };
        !(is_local || is_commit || version.contains("sha256:") || numbers.count() >= needed && !is_range)
    }

    fn named(registry: Registry, spec: &str, position: usize) -> Self {
        let last_segment = spec.rfind('/').map_or(0, |slash| slash + 1);
        let in_last_segment = |marks: &[char]| spec[last_segment..].find(marks).map(|at| last_segment + at);
        let name_end = match registry {
            Registry::Container => in_last_segment(&[':', '@']),
            // An alias (`name@npm:other`) or an address is other code under the same name.
            _ if spec.contains(':') => in_last_segment(&['#', '@']).filter(|&at| !spec[at..].contains(':')),
            Registry::Npm => in_last_segment(&['@', '#']),
            Registry::PyPi => spec.find(['@', '=', '<', '>', '~', '!']),
        };
        let (name, version) = spec.split_at(name_end.unwrap_or(spec.len()));
        let is_index_name = registry == Registry::PyPi && !name.contains(['/', ':']);
        Self {
            registry,
            name: if is_index_name { name.to_ascii_lowercase().replace(['_', '.'], "-") } else { name.to_owned() },
            version: Some(version.trim_start_matches(['@', '=', ':', '#']).to_owned()).filter(|text| !text.is_empty()),
            position,
        }
    }
}

impl Registry {
    fn names_package(self, option: &str) -> bool {
        matches!((self, option), (Self::Npm, "-p" | "--package") | (Self::PyPi, "--from" | "--spec"))
    }

    fn takes_value(self, option: &str) -> bool {
        let is_in = |list: &str| list.split(' ').any(|listed| listed == option);
        match self {
            Self::Npm => is_in(VALUE_OPTIONS),
            Self::PyPi => is_in(VALUE_OPTIONS) || option == "-p",
            Self::Container if option.starts_with("--") => !is_in(CONTAINER_SWITCHES),
            Self::Container => option.len() == 2 && !"itdqP".contains(&option[1..]),
        }
    }
}

/// A program's name without its folder or its Windows extension.
pub(super) fn program(path: &str) -> &str {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    file.trim_end_matches(".exe").trim_end_matches(".cmd")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_names_its_package_and_whether_it_floats() {
        let cases = [
            ("npx -y @scope/pkg /srv", "@scope/pkg", true),
            ("npx --registry https://r @scope/pkg@1.2.3-beta.1", "@scope/pkg", false),
            ("cmd /c npx.cmd pkg@^1.2.3", "pkg", true),
            ("pnpm dlx pkg@1.2", "pkg", true),
            ("npx pkg@1.2.x", "pkg", true),
            ("npx --package=pkg@1.2.3 bin", "pkg", false),
            ("npx pkg@npm:other", "pkg@npm:other", true),
            ("npx github:team/repo#main", "github:team/repo", true),
            ("npx ./local", "./local", false),
            ("uvx -p 3.12 My_Server==2025.1", "my-server", false),
            ("uvx server>=1.0", "server", true),
            (
                "uv tool run --from git+https://h/repo@0123456789abcdef0123456789abcdef01234567 x",
                "git+https://h/repo",
                false,
            ),
            ("docker run -i --rm -e TOKEN -v /a:/b host:5000/image", "host:5000/image", true),
            ("docker run -it image:1.2.3", "image", false),
            ("podman run image@sha256:00", "image", false),
        ];
        for (line, name, floats) in cases {
            let package = LaunchedPackage::of(&line.split(' ').collect::<Vec<_>>()).unwrap();
            assert_eq!((package.name(), package.floats()), (name, floats), "{line}");
        }
        for words in [&[][..], &["npx"], &["cmd", "/c"], &["node", "server.js"], &["uvx", "--from"]] {
            assert_eq!(LaunchedPackage::of(words), None);
        }
    }
}
