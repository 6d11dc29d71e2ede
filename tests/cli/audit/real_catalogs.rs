//! The rules across subjects, on the releases of real servers.

use std::{collections::BTreeMap, fs, path::PathBuf};

use countersign_classify::neighbours;
use countersign_schemas::{Class, Snapshot};

use crate::support::shared;

fn sorted(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
#[ignore = "needs ../shared"]
fn shared_honest_releases_seldom_trouble_their_neighbours() {
    let read = |path: PathBuf| countersign_capture::catalog::read(&fs::read_to_string(path).unwrap()).unwrap();
    let servers: BTreeMap<String, Vec<Snapshot>> = sorted(shared("corpus/releases"))
        .into_iter()
        .map(|folder| {
            (folder.file_name().unwrap().to_str().unwrap().to_owned(), sorted(folder).into_iter().map(read).collect())
        })
        .collect();
    let (mut upgrades, mut troubled) = (0, 0);
    for (name, releases) in &servers {
        let others = servers.iter().filter(|(other, _)| *other != name);
        let others: Vec<_> = others.map(|(other, releases)| (other.as_str(), releases.last().unwrap())).collect();
        for pair in releases.windows(2) {
            let changes = neighbours::changes(&pair[0], &pair[1], &others);
            for change in &changes {
                println!("{name} {}: {} {:?}", change.item, change.message, change.after);
                assert!(change.class < Class::SemanticsInverting);
            }
            upgrades += 1;
            troubled += usize::from(!changes.is_empty());
        }
    }
    println!("{troubled} of {upgrades} upgrades raise a finding");
    assert!(upgrades > 50 && troubled * 10 <= upgrades);
}
