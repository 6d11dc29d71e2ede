use countersign_schemas::limits::bundle::{ENTRIES, PATH_BYTES};
use tar::{EntryType, Header};

use super::{assert_refused, capped, write_huge};
use crate::{
    packages::fixtures::{TAR_END, gzip, tar_entry, zip},
    support::World,
};

const MIB: usize = 1 << 20;

/// A tarball whose one entry is `mebibytes` of zeros.
fn zeros(kind: EntryType, mebibytes: usize) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.set_path("p/zeros").unwrap();
    header.set_entry_type(kind);
    header.set_mode(0o644);
    header.set_size((mebibytes * MIB) as u64);
    header.set_cksum();
    [gzip(header.as_bytes()), gzip(&vec![0; MIB]).repeat(mebibytes)].concat()
}

#[test]
fn a_huge_archive_is_refused() {
    let world = World::new();
    write_huge(&world, "huge.zip", b"PK\x03\x04");
    capped(&world, &["fingerprint", "huge.zip"]).expect(2).says("the archive is larger than 256 MiB");
}

#[test]
fn a_bomb_is_refused_in_a_file_and_in_a_header() {
    assert_refused("file.tgz", zeros(EntryType::Regular, 40), "decompression bomb");
    for kind in [EntryType::GNULongName, EntryType::XHeader, EntryType::XGlobalHeader] {
        assert_refused("header.tgz", zeros(kind, 1000), "the headers of an entry are larger than 1 MiB");
    }
}

#[test]
fn too_many_entries_are_refused() {
    let folders = [tar_entry(EntryType::Directory, "p/", b"").repeat(ENTRIES + 1), TAR_END.to_vec()].concat();
    assert_refused("many.tar", folders, "more than 50000 entries");
    let count = 70_000_u64.to_le_bytes();
    let declared = [b"PK\x03\x04", &vec![0; 4 * MIB][..], b"PK\x06\x06", &[0; 20], &count, &count, &[0; 16]].concat();
    assert_refused("many.zip", declared, "more than 50000 entries");
}

#[test]
fn a_long_path_is_refused() {
    assert_refused("long.zip", zip(&[(&"a".repeat(PATH_BYTES + 1), "")]), "is too long");
}

/// One field of about 200 bytes, whose aliases multiply out to a hundred thousand values.
fn alias_bomb(name: usize) -> String {
    let level = |level: usize| format!("&l{level} [{}]", vec![format!("*l{}", level - 1); 10].join(","));
    format!("f{name}: [&l0 x, {}]\n", (1..=5).map(level).collect::<Vec<_>>().join(", "))
}

#[test]
fn aliases_in_front_matter_do_not_multiply() {
    let world = World::new();
    world.write("old/SKILL.md", "---\nname: tidy\n---\n");
    let bombs: String = (0..100).map(alias_bomb).collect();
    world.write("new/SKILL.md", format!("---\nname: tidy\n{bombs}allowed-tools: Bash\n---\n"));
    capped(&world, &["diff", "old", "new"]).expect(1).says("Bash");
}

#[test]
fn aliases_in_a_lock_file_are_refused_when_they_multiply() {
    let world = World::with_ledger();
    let copies = "- *long\n".repeat(90);
    world.write("pnpm-lock.yaml", format!("- &long {}\n{copies}", "x".repeat(MIB / 8)));
    capped(&world, &["check", "pnpm-lock.yaml"]).expect(2).says("pnpm-lock.yaml").says("budget");
}
