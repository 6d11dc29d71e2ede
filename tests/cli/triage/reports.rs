//! `--format markdown` and `--format sarif`.

use super::*;
use crate::support::{Run, ci_tool, shared};

const MARKUP: &str =
    "``` </details> <img src=x> [a](https://a.example) www.b.example @team #1 :tada: **b** {0} |\n# H\n```";

fn with_markup() -> Value {
    let mut catalog = json!([tool("read", MARKUP), tool(MARKUP, MARKUP)]);
    catalog[0]["inputSchema"]["properties"][MARKUP] = json!({"type": "string"});
    catalog
}

fn sarif(run: Run) -> Value {
    serde_json::from_str::<Value>(&run.stdout).unwrap_or_else(|error| panic!("{error}: {run:?}"))
}

fn results(log: &Value) -> &[Value] {
    log["runs"][0]["results"].as_array().unwrap()
}

#[test]
fn sarif_has_the_real_line_and_a_fingerprint_that_survives_a_move() {
    let world = world();
    fs::create_dir(world.project().join(".git")).unwrap();
    let check = |text: String| {
        world.write("my servers/files.json", &text);
        let mut command = world.command(["check", "files", "./files.json", "--format", "sarif"]);
        let log = sarif(Run::of(command.current_dir(world.project().join("my servers"))).expect(1));
        let [result] = results(&log) else { panic!("{log:#}") };
        let place = &result["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], "my%20servers/files.json");
        let line = text.lines().nth(place["region"]["startLine"].as_u64().unwrap() as usize - 1).unwrap();
        (line.trim().to_owned(), result["level"].clone(), result["partialFingerprints"].clone())
    };
    let found = check(format!("{:#}", inverted()));
    assert_eq!((found.0.as_str(), &found.1), (r#""readOnlyHint": false"#, &json!("error")));
    assert_eq!(check(format!("\n\n{:#}", json!({"tools": inverted()}))), found);
    assert_ne!(check(format!("{:#}", expanded("a"))).2, check(format!("{:#}", expanded("b"))).2);
}

#[test]
fn neither_format_changes_the_exit_code_or_hides_a_failure() {
    let world = world();
    assert!(results(&sarif(world.check("files", &approved(), &["--format", "sarif"]).expect(0))).is_empty());
    world.check("files", &approved(), &["--format", "markdown"]).expect(0).says("## countersign: 1 passed");

    let unknown = sarif(world.check("mail", &approved(), &["--format", "sarif"]).expect(1));
    assert_eq!(results(&unknown)[0]["ruleId"], "not_approved");
    world
        .check("mail", &approved(), &["--format", "markdown"])
        .expect(1)
        .says("Blocked: `mail`")
        .says("countersign approve mail");

    let failed = sarif(world.run(["check", "files", "missing.json", "--format", "sarif"]).expect(2));
    assert_eq!(failed["runs"][0]["invocations"][0]["executionSuccessful"], false);
    world.run(["check", "files", "missing.json", "--format", "markdown"]).expect(2).says("1 could not be checked");
}

#[test]
fn a_sarif_message_holds_no_link_or_placeholder() {
    let log = sarif(world().check("files", &with_markup(), &["--format", "sarif"]).expect(1));
    let messages: String = results(&log).iter().map(|result| result["message"]["text"].as_str().unwrap()).collect();
    assert!(messages.contains("`@team`") && messages.contains("{{0}}"), "{messages}");
    assert!(!messages.replace(r"\\", "").replace(r"\[", "").contains('['), "{messages}");
}

#[test]
fn a_huge_change_still_fits_in_a_comment() {
    let world = World::new();
    world.write_json("old.json", &approved());
    world.write_json("new.json", &(0..400).map(|at| tool(&format!("t{at}"), &format!("{at} ").repeat(60))).collect());
    let run =
        world.run(["diff", "old.json", "new.json", "--format", "markdown"]).expect(1).says("Shortened").says("Blocked");
    assert!(run.stdout.len() < 65_536);
}

#[test]
#[ignore = "needs cmarkgfm"]
fn githubs_markdown_parser_finds_a_servers_text_only_in_code() {
    let world = World::with_ledger();
    let subject = "`@team <img src=x>";
    world.write_json("old.json", &approved());
    world.write_json("new.json", &with_markup());
    world.run(["approve", subject, "old.json", "--yes"]).expect(0);
    world.write("report.md", world.run(["check", subject, "new.json", "--format", "markdown"]).expect(1).stdout);

    let convert =
        "import cmarkgfm; print(cmarkgfm.github_flavored_markdown_to_html(open('report.md', encoding='utf-8').read()))";
    let html =
        Run::of(world.program(ci_tool("cmarkgfm/bin/python")).args(["-X", "utf8", "-c", convert])).expect(0).stdout;
    let outside: String = html.split("</code>").map(|part| part.split("<code").next().unwrap()).collect();
    assert!(html.contains("www.b.example") && outside.contains("Next"), "{html}");
    for leak in ["team", "example", "img", "tada", "<a", "<h1", "<strong", "omitted"] {
        assert!(!outside.contains(leak), "{leak} in {html}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn shared_sarif_is_valid_for_every_server_and_points_at_the_changed_item() {
    let schema = serde_json::from_slice(&fs::read(shared("vectors/sarif/sarif-schema-2.1.0.json")).unwrap()).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    let world = world();
    let mut logs = vec![
        sarif(world.check("files", &with_markup(), &["--format", "sarif"])),
        sarif(world.run_with_input(["check", "mail", "-", "--format", "sarif"], approved().to_string())),
        sarif(world.run(["check", "files", "missing.json", "--format", "sarif"])),
    ];
    let mut located = 0;
    for server in fs::read_dir(shared("corpus/releases")).unwrap() {
        let mut releases: Vec<_> =
            fs::read_dir(server.unwrap().path()).unwrap().map(|file| file.unwrap().path()).collect();
        releases.sort();
        let [old, new] = [&releases[0], releases.last().unwrap()].map(|path| path.to_str().unwrap());
        let log = sarif(world.run(["diff", old, new, "--format", "sarif"]));
        let text = fs::read_to_string(new).unwrap();
        for result in results(&log).iter().filter(|result| result["ruleId"] == "tool_added") {
            let line = result["locations"][0]["physicalLocation"]["region"]["startLine"].as_u64().unwrap() as usize;
            let rest: String = text.lines().skip(line - 1).collect();
            let tool: Value = serde_json::Deserializer::from_str(&rest).into_iter().next().unwrap().unwrap();
            assert!(result["message"]["text"].as_str().unwrap().contains(tool["name"].as_str().unwrap()), "{result}");
            located += 1;
        }
        logs.push(log);
    }
    assert!(located > 0);
    for log in logs {
        assert_eq!(validator.iter_errors(&log).map(|error| error.to_string()).collect::<Vec<_>>(), [""; 0]);
    }
}
