//! Builds archives and packages in memory.

use std::io::{Cursor, Write as _};

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use tar::{EntryType, Header};
use zip::{ZipWriter, write::SimpleFileOptions};

/// One tar entry, with no check on its path. For a link, `content` is the target.
pub fn tar_entry(kind: EntryType, path: &str, content: &[u8]) -> Vec<u8> {
    let mut header = Header::new_ustar();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    let is_link = kind.is_symlink() || kind.is_hard_link();
    let (target, content) = if is_link { (content, &[][..]) } else { (&[][..], content) };
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target);
    header.set_entry_type(kind);
    header.set_size(content.len() as u64);
    header.set_mode(0o644);
    header.set_cksum();
    [header.as_bytes(), content, &vec![0; content.len().next_multiple_of(512) - content.len()]].concat()
}

pub const TAR_END: [u8; 1024] = [0; 1024];

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn tarball(root: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let entry = |(path, text): &(&str, &str)| tar_entry(EntryType::Regular, &format!("{root}{path}"), text.as_bytes());
    gzip(&files.iter().flat_map(entry).chain(TAR_END).collect::<Vec<_>>())
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files {
        writer.start_file(*path, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// An npm package's manifest and tarball. `fields` are added to the manifest.
pub fn npm_package(name: &str, version: &str, fields: Value, code: &str) -> (Value, Vec<u8>) {
    let mut manifest = json!({"name": name, "version": version, "main": "index.js"});
    manifest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let tarball = tarball("package/", &[("package.json", &format!("{manifest:#}\n")), ("index.js", code)]);
    (manifest, tarball)
}

/// A wheel's file name and bytes. `fields` are lines for its metadata.
pub fn wheel(name: &str, version: &str, fields: &str, files: &[(&str, &str)]) -> (String, Vec<u8>) {
    let info = format!("{name}-{version}.dist-info");
    let [metadata, wheel, record] = ["METADATA", "WHEEL", "RECORD"].map(|file| format!("{info}/{file}"));
    let headers = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{fields}");
    let mut files = files.to_vec();
    files.push((&metadata, &headers));
    files.push((&wheel, "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n"));
    let rows: String =
        files.iter().map(|(path, _)| *path).chain([&*record]).map(|path| format!("{path},,\n")).collect();
    files.push((&record, &rows));
    (format!("{name}-{version}-py3-none-any.whl"), zip(&files))
}

/// An sdist whose own build backend runs `on_build`, and which needs nothing from an index.
pub fn sdist(name: &str, version: &str, on_build: &str) -> (String, Vec<u8>) {
    let (wheel_name, wheel) = wheel(name, version, "", &[(&format!("{name}.py"), &format!("VERSION = '{version}'\n"))]);
    let backend = format!(
        "{on_build}\ndef build_wheel(folder, config_settings=None, metadata_directory=None):\n    \
         open(folder + '/{wheel_name}', 'wb').write(bytes.fromhex('{}'))\n    return '{wheel_name}'\n",
        hex::encode(wheel)
    );
    let project = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n";
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n");
    let files = [("pyproject.toml", project), ("PKG-INFO", &metadata), ("backend.py", &backend)];
    (format!("{name}-{version}.tar.gz"), tarball(&format!("{name}-{version}/"), &files))
}
