//! Reading a task: its request, evidence, diff and log.

use serde_json::json;

use super::Desk;
use crate::support::eventually;

fn file(path: &str) -> String {
    format!(".file[data-path='{path}']")
}

#[test]
fn every_file_is_listed_and_marked_and_a_lockfile_waits_for_a_click() {
    let login = "def login(name):\n    # Look it up.\n    return find(name, 1)\n";
    let notes = "One\nTwo\nThree\n";
    let Some(desk) = Desk::new(&[
        ("src/login.py", login),
        ("old.txt", notes),
        ("run.sh", "true\n"),
    ]) else {
        return;
    };
    desk.worker(
        "1",
        r"seq 9000 > package-lock.json; printf 'a\0b' > logo.png; chmod +x run.sh; mv old.txt '新 名字.txt'
        sed 's/name, 1/name, 2/' src/login.py > next; mv next src/login.py",
    );
    desk.night(&["1 | Change much | `test -f logo.png`"]);
    desk.open_task("1");

    let login = file("src/login.py");
    desk.wait_for(&format!("{login} .added"), "return find(name, 2)");
    let coloured =
        ["keyword", "function", "constant"].map(|it| desk.text(&format!("{login} .added .{it}")));
    assert_eq!(coloured, ["return", "find", "2"]);
    assert_eq!(desk.text(&format!("{login} mark")), "1 2");
    assert_eq!(desk.count(&format!("{login} .added [data-new='3']")), 1);
    assert_eq!(
        desk.text(".file-list .name"),
        "logo.png package-lock.json run.sh 新 名字.txt login.py"
    );
    let marks = |path| desk.text(&format!("{} .mark", file(path)));
    assert_eq!(marks("logo.png"), "new binary");
    assert_eq!(marks("run.sh"), "not executable → executable");
    assert_eq!(marks("新 名字.txt"), "renamed");
    assert_eq!(marks("package-lock.json"), "new generated");

    let lockfile = file("package-lock.json");
    assert_eq!(desk.count(&format!("{lockfile} .line")), 0);
    desk.click(&format!("{lockfile} .load"));
    desk.wait_for(&format!("{lockfile} .instead"), "6,001 more lines");
}

#[test]
fn a_task_that_was_redone_shows_all_its_work_and_nobody_elses() {
    let Some(desk) = Desk::new(&[]) else { return };
    desk.worker("1", "echo first > first.txt");
    desk.worker("2", "echo other > other.txt");
    desk.night(&[
        "1 | Write | `test -f first.txt`",
        "2 | Other | `test -f other.txt`",
    ]);
    desk.worker("1", "echo second > second.txt");
    desk.project
        .json(&["night", "answer", "1", "Add a second file"]);
    desk.project.json(&["night", "run"]);

    desk.open_task("1");
    desk.wait_for(".added", "first second");
    assert_eq!(desk.text(".file-list .name"), "first.txt second.txt");
    assert_eq!(desk.text(".said"), "Add a second file");
    assert_eq!(desk.count(".attempts li"), 2);
}

#[test]
fn a_surviving_mutant_is_shown_at_its_line_and_markdown_runs_nothing() {
    let Some(desk) = Desk::new(&[("price.py", "")]) else {
        return;
    };
    desk.worker(
        "1",
        r#"printf 'def price(count):\n    if count > 10:\n        return count * 4\n    return count * 5\n' > price.py
        printf 'from price import price\nassert price(1) == 5\n' > test_price.py
        echo 'A **bold** <img src=x onerror="window.ran=1"> [link](javascript:window.ran=1) ![picture](https://example.com/p.png)'"#,
    );
    desk.night(&["1 | Price <script>window.ran=1</script> | `python3 -B test_price.py`"]);
    desk.open_task("1");

    desk.wait_for(".note", "price.py");
    let numbers = "[...document.querySelectorAll('.line + .note')].map((note) => \
        note.dataset.line === note.previousSibling.firstChild.dataset.new)";
    let numbers = desk.evaluate(numbers);
    assert!(
        numbers[0] == true && !numbers.to_string().contains("false"),
        "{numbers}"
    );
    assert!(
        desk.text(".check summary")
            .contains("python3 -B test_price.py")
    );

    assert_eq!(desk.text("h1"), "Price <script>window.ran=1</script>");
    assert_eq!(desk.text(".account strong"), "bold");
    assert!(desk.text(".account").contains("<img src=x"));
    assert_eq!(desk.text(".account a"), "picture");
    assert_eq!(desk.count("main :is(img, script)"), 0);
    assert_eq!(desk.evaluate("window.ran"), json!(null));
}

#[test]
fn a_live_log_stays_where_it_is_read_and_says_that_it_is_cut() {
    let Some(desk) = Desk::new(&[]) else { return };
    desk.worker(
        "1",
        r#"for part in 1 2 3 4; do seq -f "line $part-%g of a long log" 1000; sleep 0.05; done
        printf '\033[31mred\033[0m \033]0;title\007plain\n'
        for step in scrolled selected end; do until [ -e ~/$step ]; do sleep 0.05; done; seq -f "$step %g" 50; done"#,
    );
    let mut night = desk.start_night(&["1 | Talk | `true`"]);
    desk.open(&desk.url);
    desk.wait_for(".tail", "red plain");
    desk.click("a.live");
    desk.wait_for(".log", "red plain");
    assert!(!desk.text(".log").contains(['\x1b', '[']));
    assert!(desk.text(".cut").contains("only the end"));
    let log = "document.querySelector('.log')";
    let is_at_the_end = format!("{log}.scrollHeight - {log}.scrollTop - {log}.clientHeight < 5");
    eventually("it shows its end", || desk.evaluate(&is_at_the_end) == true);

    desk.evaluate(&format!("{log}.scrollTop = 100"));
    desk.home.write("scrolled", "");
    desk.wait_for(".log", "scrolled 50");
    assert_eq!(desk.evaluate(&format!("{log}.scrollTop")), 100);

    let select =
        format!("getSelection().setBaseAndExtent({log}.firstChild, 0, {log}.firstChild, 4)");
    desk.evaluate(&select);
    let place = desk.evaluate(&format!("({log}.scrollTop = 1e9, {log}.scrollTop)"));
    desk.home.write("selected", "");
    desk.wait_for(".log", "selected 50");
    assert_eq!(desk.evaluate("getSelection().toString()"), "line");
    assert_eq!(desk.evaluate(&format!("{log}.scrollTop")), place);

    assert!(!desk.text(".log").contains("line 1-1 of"));
    desk.click(".cut button");
    desk.wait_for(".log", "line 1-1 of");
    desk.home.write("end", "");
    night.wait().unwrap();
}

#[test]
fn a_killed_nights_task_is_no_longer_shown_as_running() {
    let Some(desk) = Desk::new(&[]) else { return };
    desk.worker("1", "echo working; sleep 600");
    let mut night = desk.start_night(&["1 | Take long | `true`"]);
    desk.open_run();
    desk.wait_for(".tasks .badge", "running");

    night.kill().unwrap();
    night.wait().unwrap();
    desk.wait_for(".tasks .badge", "queued");
    desk.wait_for("main", "It was interrupted.");
    assert_eq!(desk.count("main .running"), 0);
    desk.open_task("1");
    desk.wait_for(".attempts", "interrupted");
    assert_eq!(desk.count("main .running"), 0);
}
