//! What follows a failing verdict, a finished plan and an answer.

use serde_json::{Value, json};

use super::{Fleet, PLAN, plan};
use crate::support::Folder;

/// The verifier fails the work until a fix has made `mended`, which a fix does unless a file `stubborn` exists.
/// The planner says what the file `proposal` holds.
const WORKER: &str = r#"
cat > "$HOME/brief-$TAO_TASK_ID"
echo "$TAO_TASK_ID" >> "$HOME/starts"
case $TAO_TASK_ID in
    *-fix*) [ -e "$HOME/give-up" ] && echo "STATUS: BLOCKED" && exit
        touch "tried-$TAO_TASK_ID"; [ -e "$HOME/stubborn" ] || touch mended;;
    P1-02) [ -e mended ] && echo "VERDICT: PASS" || printf 'A comma in a title splits the row.\nVERDICT: FAIL\n';;
    next-phase-*) cat "$HOME/proposal";;
    *) touch "made-$TAO_TASK_ID"; cat "$HOME/remarks" 2>/dev/null;;
esac
echo "STATUS: DONE"
"#;

const PROPOSAL: &str = "Nothing can be read back yet.\n\n```\n\
    | Task | Acceptance | Role | Status |\n|--|--|--|--|\n\
    | Import a \\| b <files> | `ls made-P2-01 \\| grep made` | coder | done |\n```\nVERDICT: FAIL\n";

fn work(fleet: &Fleet) -> Value {
    fleet.ok(&["dispatch", "app", "--agent-cmd", WORKER])["repos"][0].clone()
}

fn two_phases_with_a_verifier(fleet: &Fleet) -> Folder {
    let rows = "| P1-02 | Try the export | Titles read back | verifier | pending |\n\
        | P2-01 | Make P2-01 | `test -f made-P2-01` | coder | pending |\n";
    fleet.repo("app", &(plan(&["P1-01"]) + rows))
}

fn a_plan_with_a_goal(fleet: &Fleet) -> Folder {
    let text = format!(
        "## Goal\n\nLoans go out and come back.\n\n## Phase 1\n\n{}",
        plan(&["P1-01"])
    );
    fleet.write("proposal", PROPOSAL);
    fleet.repo("app", &text.replace('\n', "\r\n"))
}

#[test]
fn a_failing_verdict_gets_a_fix_and_another_look_before_the_next_phase() {
    let fleet = Fleet::new();
    let repo = two_phases_with_a_verifier(&fleet);
    work(&fleet);
    assert_eq!(
        fleet.starts(),
        ["P1-01", "P1-02", "P1-02-fix1", "P1-02", "P2-01"]
    );
    let fix = fleet.read("brief-P1-02-fix1");
    assert!(
        fix.contains("A comma in a title") && fix.contains("Titles read back"),
        "{fix}"
    );
    assert!(fleet.read("brief-P1-02").contains("A comma in a title"));
    let messages = repo.git(&["log", "--format=%B", "tao/loop"]);
    assert!(!messages.contains("Mend each"), "{messages}");
    assert_eq!(
        fleet.ok(&["report", "app"])["tasks"][1]["status"],
        "reviewed"
    );
    assert_eq!(repo.read(PLAN).matches("| done |").count(), 3);
}

#[test]
fn the_counts_are_the_plans_and_a_passed_review_needs_no_eye() {
    let fleet = Fleet::new();
    two_phases_with_a_verifier(&fleet);
    let card = work(&fleet);
    assert_eq!(
        json!([card["done"], card["tasks"], card["extra"]]),
        json!([3, 3, 1])
    );
    fleet.ok(&["answer", "app", "P1-02-fix1", "--accept"]);
    let status = fleet.tao(&["loop", "status"]).stdout;
    assert!(
        status.contains("app  3/3 (and 1 that tao added)")
            && status.contains("☑️ 2 reviewed or accepted · ⚠️ 0 needs"),
        "{status}"
    );
    let report = fleet.tao(&["loop", "report", "app"]).stdout;
    assert!(
        report.contains("3 of 3 tasks done")
            && report.contains("## ☑️ Reviewed or accepted\n\n- **P1-02**")
            && !report.contains("## ⚠️"),
        "{report}"
    );
}

#[test]
fn after_two_fixes_the_verdict_is_a_decision_that_holds_the_next_phase() {
    let fleet = Fleet::new();
    let repo = two_phases_with_a_verifier(&fleet);
    fleet.write("stubborn", "");
    let decision = &work(&fleet)["decisions"][0];
    assert_eq!(
        fleet.starts()[1..],
        ["P1-02", "P1-02-fix1", "P1-02", "P1-02-fix2", "P1-02"]
    );
    assert_eq!(
        (&decision["id"], &decision["unblocks"]),
        (&json!("P1-02"), &json!(1))
    );
    let question = decision["question"].as_str().unwrap();
    assert_eq!(
        question.matches("A comma in a title").count(),
        1,
        "{question}"
    );
    assert!(repo.read(PLAN).contains("verifier | blocked |"));

    fleet.remove("stubborn");
    fleet.ok(&["answer", "app", "P1-02", "Quote every field"]);
    work(&fleet);
    assert_eq!(
        fleet.starts()[6..],
        ["P1-02", "P1-02-fix3", "P1-02", "P2-01"]
    );
    assert!(fleet.read("brief-P1-02-fix3").contains("Quote every field"));
}

#[test]
fn a_fix_that_is_blocked_goes_with_its_review() {
    let fleet = Fleet::new();
    let repo = two_phases_with_a_verifier(&fleet);
    fleet.write("give-up", "");
    assert_eq!(work(&fleet)["decisions"][0]["id"], "P1-02-fix1");
    assert!(repo.read(PLAN).contains("verifier | pending |"));

    fleet.ok(&["answer", "app", "P1-02", "--drop"]);
    assert_eq!(work(&fleet)["decisions"], json!([]));
    assert_eq!(fleet.starts()[2..], ["P1-02-fix1", "P2-01"]);
}

#[test]
fn a_finished_plan_gets_one_proposal_which_one_answer_adds() {
    let fleet = Fleet::new();
    let repo = a_plan_with_a_goal(&fleet);
    work(&fleet);
    let finished = repo.read(PLAN);
    let decision = &work(&fleet)["decisions"][0];
    assert_eq!(fleet.starts(), ["P1-01", "next-phase-1"]);
    assert!(
        fleet
            .read("brief-next-phase-1")
            .contains("Loans go out and come back.")
    );
    assert!(
        decision["question"]
            .as_str()
            .unwrap()
            .contains("Import a | b <files>"),
        "{decision}"
    );
    assert_eq!(decision["actions"][0]["kind"], "accept");
    assert_eq!(repo.read(PLAN), finished);

    fleet.ok(&["answer", "app", "next-phase-1", "--accept"]);
    let added = "\n## Phase 2\n\n| ID | Task | Acceptance | Role | Notes | Status |\n|---|---|---|---|---|---|\n\
        | P2-01 | Import a \\| b \\<files> | `ls made-P2-01 \\| grep made` | coder |  | pending |\n";
    assert_eq!(repo.read(PLAN), finished + &added.replace('\n', "\r\n"));

    fleet.write("proposal", "The goal is met.\nVERDICT: PASS\n");
    work(&fleet);
    let card = work(&fleet);
    assert_eq!(fleet.starts()[2..], ["P2-01", "next-phase-2"]);
    assert_eq!(
        (&card["state"], &card["totals"]["verified"]),
        (&json!("done"), &json!(2))
    );
}

#[test]
fn a_proposal_can_be_sent_back_and_one_that_is_dropped_ends_the_plan() {
    let fleet = Fleet::new();
    let repo = a_plan_with_a_goal(&fleet);
    work(&fleet);
    let finished = repo.read(PLAN);
    fleet.write("proposal", PROPOSAL.replace("Import", "Print"));
    fleet.ok(&["answer", "app", "next-phase-1", "Printing comes first"]);
    let question = work(&fleet)["decisions"][0]["question"].to_string();
    assert!(
        question.contains("Print") && !question.contains("Import"),
        "{question}"
    );

    fleet.ok(&["answer", "app", "next-phase-1", "--drop"]);
    assert_eq!(work(&fleet)["state"], "done");
    assert_eq!((fleet.starts().len(), repo.read(PLAN)), (3, finished));
}

#[test]
fn an_answer_kept_for_always_reaches_later_workers_of_that_repository() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1", "A2"]));
    let settings = "# Mine\r\nrepos:\r\n  ~/projects/app:\r\n    verify_mode: tests # for now\r\n";
    fleet.write(".tao/loop.yaml", settings);
    fleet.write("remarks", "ASSUMPTION: Times are stored in UTC\n");
    work(&fleet);
    fleet.remove("remarks");
    fleet.ok(&["answer", "app", "A1", "--accept", "--always"]);
    fleet.ok(&["answer", "app", "A2", "金额：用整数 # 分", "--always"]);
    let added =
        "    decisions:\r\n      - Times are stored in UTC\r\n      - '金额：用整数 # 分'\r\n";
    assert_eq!(fleet.read(".tao/loop.yaml"), format!("{settings}{added}"));

    repo.write("TODO.md", "- [ ] Another\n");
    work(&fleet);
    let brief = fleet.read("brief-T1");
    assert!(
        brief.contains("- Times are stored in UTC\n- 金额：用整数 # 分"),
        "{brief}"
    );

    let nothing = fleet.run(&["answer", "app", "T1", "--accept", "--always"]);
    assert_eq!(nothing.json()["code"], "nothing_to_keep");
    fleet.write(".tao/loop.yaml", "repos:\n  app: { verify_mode: tests }\n");
    let refused = fleet.run(&["answer", "app", "T1", "Use tabs", "--always"]);
    assert_eq!(refused.json()["code"], "cannot_keep");
    assert_eq!(fleet.card("app")["decisions"][0]["id"], "T1");
}
