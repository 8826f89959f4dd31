//! The title and body of a pull request: what each task did, and the evidence for it. Its readers may not know tao.

use super::view::Entry;
use crate::model::{Outcome, Receipt};
use crate::sys::text::{Language, code_span, inline, say};

/// `subject` is the first commit's, and `others` counts the tasks after it.
pub fn pull_request_title(subject: &str, others: usize, language: Language) -> String {
    if others == 0 {
        return subject.to_owned();
    }
    say!(
        language,
        "{subject} (and {others} more)",
        "{subject}（另有 {others} 项）"
    )
}

/// `checks` ran on the branch as a whole. There are none if it is just what the run had checked.
pub fn pull_request_body(tasks: &[Entry], checks: &[Receipt], language: Language) -> String {
    let mut body = say!(
        language,
        "Coding agents wrote these changes. tao ran the checks below itself, on each task's commit.\n",
        "这些改动由编码 agent 完成。下列检查由 tao 在每个任务的提交上实际运行过。\n"
    );
    for task in tasks {
        body += &format!("\n### {}\n\n", inline(&task.title));
        if let Some(summary) = task.summary.as_ref().filter(|it| !it.is_empty()) {
            body += &format!("{}\n\n", inline(summary));
        }
        let (mark, id) = (task.outcome.mark(), inline(&task.id));
        if task.accepted && task.outcome == Outcome::Confirm {
            // Its reasons were questions to the author, who has answered them.
            body += &say!(
                language,
                "- {mark} {id}: not fully proved; the author has looked at it and accepted it\n",
                "- {mark} {id}: 未能完全验证，作者已过目并接受\n"
            );
        } else {
            let outcome = match task.outcome {
                Outcome::Confirm => language.pick("not fully proved", "未能完全验证"),
                outcome => outcome.name(language),
            };
            body += &format!("- {mark} {id}: {outcome}\n");
            for reason in &task.reasons {
                body += &format!("- {}\n", inline(&reason.text));
            }
        }
        body += &results(&task.receipts, language);
        if task.outcome == Outcome::Verified && task.receipts.iter().any(Receipt::is_red) {
            body += language.pick(
                "- Those tests failed before this change too.\n",
                "- 这些测试在本改动之前就已失败。\n",
            );
        }
        let unreviewed = language.pick("No second agent reviewed it.", "未经独立审查。");
        let review = task.review_in_short.unwrap_or(unreviewed);
        for line in task.proof.as_deref().into_iter().chain([review]) {
            body += &format!("- {}\n", inline(line));
        }
    }
    if !checks.is_empty() {
        body += language.pick("\n### On this branch\n\n", "\n### 在本分支上\n\n");
        body += &results(checks, language);
    }
    body
}

fn results(receipts: &[Receipt], language: Language) -> String {
    let mut results = Vec::new();
    for receipt in receipts {
        results.push(format!(
            "{} → {}",
            code_span(&receipt.command),
            receipt.summary(language)
        ));
    }
    if results.is_empty() {
        return String::new();
    }
    format!("- {}\n", results.join("; "))
}
