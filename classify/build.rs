//! Turns each `rules/<id>.toml` into a constant, so that a rule has one file and one name.

use std::{env, error::Error, fmt::Write as _, fs, path::Path};

use toml::{Table, Value};

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> Fallible<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<Fallible<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort_by_key(|path| path.file_stem().map(ToOwned::to_owned));

    let (mut source, mut all) = (String::new(), String::new());
    for path in &paths {
        let id = path.file_stem().and_then(|stem| stem.to_str()).ok_or("a rule's file name is not UTF-8")?;
        let name = id.to_uppercase().replace('-', "_");
        let rule = rule_expression(id, path).map_err(|error| format!("{}: {error}", path.display()))?;
        writeln!(source, "pub(crate) static {name}: Rule = {rule};")?;
        write!(all, "&{name}, ")?;
    }
    writeln!(source, "static ALL: &[&Rule] = &[{all}];")?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), source)?)
}

fn rule_expression(id: &str, path: &Path) -> Fallible<String> {
    let file: Table = fs::read_to_string(path)?.parse()?;
    let example = file.get("example").and_then(Value::as_table).ok_or("no [example]")?;
    let class = match text(&file, "class")? {
        "cosmetic" => "Cosmetic",
        "capability-expanding" => "CapabilityExpanding",
        "semantics-inverting" => "SemanticsInverting",
        other => return Err(format!("unknown class {other:?}").into()),
    };
    let basis = match text(&file, "basis")? {
        "proven" => "Proven",
        "inferred" => "Inferred",
        "unproven" if class == "Cosmetic" => return Err("an unproven change is never cosmetic".into()),
        "unproven" => "Unproven",
        other => return Err(format!("unknown basis {other:?}").into()),
    };
    Ok(format!(
        "Rule {{ id: {id:?}, class: Class::{class}, basis: Basis::{basis}, narrows: {}, summary: {:?}, risk: {:?}, \
         review: {:?}, example_old: {:?}, example_new: {:?} }}",
        file.get("narrows").and_then(Value::as_bool).unwrap_or(false),
        text(&file, "summary")?,
        text(&file, "risk")?,
        text(&file, "review")?,
        text(example, "old")?,
        text(example, "new")?,
    ))
}

fn text<'a>(table: &'a Table, key: &str) -> Fallible<&'a str> {
    Ok(table.get(key).and_then(Value::as_str).ok_or_else(|| format!("no text for `{key}`"))?.trim())
}
