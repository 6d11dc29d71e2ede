//! What the name of a wheel or an sdist says.

use std::env::consts::{ARCH, OS};

use super::Ecosystem;

#[derive(Clone, Debug)]
pub(super) struct PythonFile {
    pub name: String,
    pub version: String,
    /// A wheel's Python, ABI and platform tags.
    tags: Option<[String; 3]>,
}

impl PythonFile {
    pub fn parse(file_name: &str) -> Option<Self> {
        let is_plain = file_name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-+!".contains(&byte));
        let (name, version, tags) = match file_name.strip_suffix(".whl") {
            Some(stem) => match stem.split('-').collect::<Vec<_>>()[..] {
                [name, version, .., python, abi, platform] => {
                    (name, version, Some([python, abi, platform].map(str::to_owned)))
                }
                _ => return None,
            },
            None => {
                let (name, version) =
                    file_name.strip_suffix(".tar.gz").or(file_name.strip_suffix(".zip"))?.rsplit_once('-')?;
                (name, version, None)
            }
        };
        let is_valid = is_plain
            && super::spec::is_name(Ecosystem::Python, name)
            && version.starts_with(|first: char| first.is_ascii_digit());
        is_valid.then(|| Self { name: Ecosystem::Python.normal_name(name), version: version.to_owned(), tags })
    }

    pub fn is_wheel(&self) -> bool {
        self.tags.is_some()
    }

    /// Lower is better: a wheel for every machine, then one for this machine, then the sdist. `None` if it does not
    /// fit. `minor` is the 12 of Python 3.12, when that is known. A wrong guess makes the installer refuse the file.
    pub fn rank(&self, minor: Option<u32>) -> Option<u8> {
        let Some([python, abi, platform]) = &self.tags else { return Some(2) };
        let runs = |tag: &str| match (tag.strip_prefix("cp3").and_then(|built| built.parse::<u32>().ok()), minor) {
            (Some(built), Some(minor)) if abi == "abi3" => built <= minor,
            (Some(built), Some(minor)) => built == minor && !abi.ends_with('t'),
            (built, _) => built.is_some() || tag.starts_with("py3"),
        };
        python.split('.').any(runs).then_some(())?;
        if platform == "any" { Some(0) } else { platform.split('.').any(is_this_platform).then_some(1) }
    }
}

fn is_this_platform(tag: &str) -> bool {
    let systems: &[&str] = match OS {
        "linux" if std::path::Path::new("/etc/alpine-release").exists() => &["musllinux", "linux"],
        "linux" => &["manylinux", "linux"],
        "macos" => &["macosx"],
        "windows" => &["win"],
        _ => &[],
    };
    let processors: &[&str] = match ARCH {
        "x86_64" => &["x86_64", "amd64", "universal2"],
        "aarch64" => &["aarch64", "arm64", "universal2"],
        _ => &[ARCH],
    };
    systems.iter().any(|system| tag.starts_with(system)) && processors.iter().any(|processor| tag.ends_with(processor))
}
