//! Proofs and doubts in words.

use crate::model::{Doubt, FindingKind, Mutant, Proof};
use crate::syntax::source::MutationKind;
use crate::sys::text::{self, Language, code_span, say};

impl Proof {
    pub fn say(&self, language: Language) -> String {
        let check = match self {
            Self::TestFails { command, .. }
            | Self::TestsDoNotBuild { command }
            | Self::CheckFails { command }
            | Self::SameBehaviour { command }
            | Self::MoreTests { command, .. }
            | Self::Reviewed { command, .. }
            | Self::MoreAssertions { command, .. } => code_span(command),
            Self::Files { .. } | Self::Answer { .. } => String::new(),
        };
        match self {
            Self::TestFails {
                test: Some(test), ..
            } => {
                let test = code_span(test);
                say!(
                    language,
                    "{test} fails without the change and passes with it.",
                    "{test} 在改动前失败，改动后通过。"
                )
            }
            Self::TestFails { .. } => say!(
                language,
                "A test of {check} fails without the change and passes with it.",
                "{check} 中有测试在改动前失败，改动后通过。"
            ),
            Self::TestsDoNotBuild { .. } => say!(
                language,
                "The tests of {check} do not build without the change, and pass with it.",
                "{check} 的测试在改动前无法构建，改动后通过。"
            ),
            Self::CheckFails { .. } => {
                say!(
                    language,
                    "{check} fails without the change and passes with it.",
                    "{check} 在改动前失败，改动后通过。"
                )
            }
            Self::SameBehaviour { .. } => say!(
                language,
                "{check} passes before and after.",
                "{check} 在改动前后都通过。"
            ),
            Self::MoreTests { added, .. } => say!(
                language,
                "{check} runs and passes {added} more, and no other code changed.",
                "{check} 多通过了 {added} 个测试，其他代码未改动。"
            ),
            Self::Reviewed { quotes, .. } => {
                let quotes = first_few_spans(quotes);
                say!(
                    language,
                    "The evidence is a review: {check} passes, and the second agent quotes {quotes}.",
                    "证据来自审查：{check} 通过，审查者引用了 {quotes}。"
                )
            }
            Self::Files { paths, quotes } => {
                let (paths, quotes) = (first_few_spans(paths), first_few_spans(quotes));
                say!(
                    language,
                    "The evidence is a review: the second agent read {paths}, and quotes {quotes}.",
                    "证据来自审查：审查者读了 {paths}，并引用了 {quotes}。"
                )
            }
            Self::Answer { quotes } => {
                let quotes = first_few_spans(quotes);
                say!(
                    language,
                    "The evidence is a review: the second agent checked the answer, and quotes {quotes}.",
                    "证据来自审查：审查者核对了回答，并引用了 {quotes}。"
                )
            }
            Self::MoreAssertions { added, .. } => {
                let assertions = text::counted(*added as usize, "more assertion");
                say!(
                    language,
                    "{check} passes with {assertions}, and no other code changed.",
                    "{check} 多通过了 {added} 条断言，其他代码未改动。"
                )
            }
        }
    }
}

fn first_few_spans(texts: &[String]) -> String {
    let spans: Vec<String> = texts
        .iter()
        .map(|text| code_span(&text::clip(text, 100)))
        .collect();
    text::first_few(&spans)
}

impl Doubt {
    pub fn say(&self, language: Language) -> String {
        let check = code_span(self.command().unwrap_or_default());
        match self {
            Self::Review => say!(
                language,
                "This is a review: its findings are for you to weigh.",
                "这是一次审查，结论需要你来判断。"
            ),
            Self::ReviewedCodeFails { .. } => {
                say!(
                    language,
                    "{check} fails on the code under review.",
                    "被审查的代码没有通过 {check}。"
                )
            }
            Self::NoChange => say!(language, "Nothing was changed.", "没有任何改动。"),
            Self::UncheckedAnswer => say!(
                language,
                "No file was changed. The result is the worker's answer, which nobody has confirmed.",
                "没有改动文件。结果就是执行者的回答，还没有人核实过。"
            ),
            Self::NoCheck => say!(
                language,
                "There is no check to prove it.",
                "没有检查能验证这项改动。"
            ),
            Self::Routine => say!(
                language,
                "Landed with nothing to test: only prose, comments, versions, dependencies or tool settings changed.",
                "已提交，无需测试：只改了文字、注释、版本号、依赖或工具配置。"
            ),
            Self::Survivor { mutant } => mutant.say(language),
            Self::RefactorUnchecked { path } => {
                let path = code_span(path);
                say!(
                    language,
                    "No check was seen to notice wrong code in {path}, so passing says nothing about that file.",
                    "没有检查能发现 {path} 里的错误，所以检查通过不代表这个文件没问题。"
                )
            }
            Self::BuildOnly { failure: None } => {
                say!(
                    language,
                    "Only the build was required, so nothing is proved.",
                    "只要求能构建，因此未做验证。"
                )
            }
            Self::BuildOnly { .. } => {
                say!(
                    language,
                    "Only the build was required, and the check does not pass.",
                    "只要求能构建，检查并未通过。"
                )
            }
            Self::CannotTell { .. } => say!(
                language,
                "The check cannot tell: nothing in {check} fails without the change.",
                "即使没有这项改动，{check} 也能通过，所以无法据此验证。"
            ),
            Self::AlreadyFailing { .. } => say!(
                language,
                "{check} fails with and without the change, so there is no proof.",
                "{check} 在改动前后都失败，无法据此验证。"
            ),
            Self::MoreFailures { .. } => {
                say!(
                    language,
                    "{check} failed before, and now has new failures.",
                    "{check} 原本就失败，现在又多了新的失败。"
                )
            }
            Self::Flaky { .. } => {
                say!(
                    language,
                    "{check} is flaky: it passed only on a second try.",
                    "{check} 不稳定：第二次运行才通过。"
                )
            }
            Self::HiddenFailures { .. } => {
                say!(
                    language,
                    "{check} exits 0 but reports failing tests.",
                    "{check} 退出码为 0，却报告有测试失败。"
                )
            }
            Self::OldTestsFail { .. } => say!(
                language,
                "Tests were changed, and with the original tests {check} fails on the new code.",
                "测试被改动过；换回原来的测试后，{check} 在新代码上失败。"
            ),
            Self::OldTestsNotRun { .. } => say!(
                language,
                "Tests were changed, and no check could run the originals on the new code.",
                "测试被改动过，而没有检查能在新代码上运行原来的测试。"
            ),
            Self::FewerTests { before, after, .. } => say!(
                language,
                "{check} runs fewer tests: {after}, down from {before}.",
                "{check} 运行的测试变少了：从 {before} 个减到 {after} 个。"
            ),
            Self::MoreSkipped { before, after, .. } => say!(
                language,
                "{check} has more skipped tests: {after}, up from {before}.",
                "{check} 跳过的测试变多了：从 {before} 个增到 {after} 个。"
            ),
            Self::RefactorChangesTests { path, .. } => {
                let path = code_span(path);
                say!(
                    language,
                    "A refactor leaves the tests alone, but those in {path} changed.",
                    "重构不应改动测试，但 {path} 里的测试变了。"
                )
            }
            Self::TestsChangeCode { path } => {
                let path = code_span(path);
                say!(
                    language,
                    "The task was to add tests, but it also changed {path}.",
                    "任务只是补测试，却还改动了 {path}。"
                )
            }
            Self::NoMoreTests { .. } => {
                say!(
                    language,
                    "{check} shows no more tests passing than before.",
                    "{check} 通过的测试并不比之前多。"
                )
            }
            Self::Finding { finding } => {
                let (what, place) = (
                    finding.kind.say(language),
                    code_span(&format!("{}:{}", finding.path, finding.line)),
                );
                say!(language, "{what} at {place}.", "{place}：{what}。")
            }
            Self::AskedFor { finding } => {
                let found = Self::Finding {
                    finding: finding.clone(),
                }
                .say(language);
                say!(
                    language,
                    "{found} The second agent found that the task calls for it.",
                    "{found}审查者确认这是任务本身的要求。"
                )
            }
            Self::Objection { objection, .. } => objection.say(language),
            Self::MoreFindings { count } => {
                say!(
                    language,
                    "The audit found {count} more; `tao audit` lists them.",
                    "审计还发现了 {count} 处问题，可用 `tao audit` 查看。"
                )
            }
        }
    }

    /// An excerpt to show under the sentence.
    pub fn detail(&self) -> Option<&str> {
        let detail = match self {
            Self::BuildOnly { failure } => failure.as_ref()?,
            Self::AlreadyFailing { failure, .. }
            | Self::MoreFailures { failure, .. }
            | Self::ReviewedCodeFails { failure, .. }
            | Self::Flaky { failure, .. }
            | Self::HiddenFailures { failure, .. } => failure,
            Self::OldTestsFail { detail, .. }
            | Self::OldTestsNotRun { detail }
            | Self::RefactorChangesTests { detail, .. } => detail,
            Self::Finding { finding } | Self::AskedFor { finding } => &finding.text,
            Self::Objection { output, .. } => output,
            _ => return None,
        };
        Some(detail.trim_end()).filter(|detail| !detail.is_empty())
    }

    fn command(&self) -> Option<&str> {
        match self {
            Self::CannotTell { command }
            | Self::AlreadyFailing { command, .. }
            | Self::MoreFailures { command, .. }
            | Self::ReviewedCodeFails { command, .. }
            | Self::Flaky { command, .. }
            | Self::HiddenFailures { command, .. }
            | Self::OldTestsFail { command, .. }
            | Self::FewerTests { command, .. }
            | Self::MoreSkipped { command, .. }
            | Self::NoMoreTests { command } => Some(command),
            _ => None,
        }
    }
}

impl Mutant {
    fn say(&self, language: Language) -> String {
        let place = code_span(&format!("{}:{}", self.path, self.line));
        let (original, replacement) = (code_span(&self.original), code_span(&self.replacement));
        match self.kind {
            MutationKind::Crash => say!(
                language,
                "No test reaches {original} at {place}: they pass with a crash there. It needs a test that checks what it does.",
                "没有测试执行到 {place} 的 {original}：让这里崩溃，测试照样通过。需要补一个覆盖这段逻辑的测试。"
            ),
            MutationKind::Removal => say!(
                language,
                "The tests still pass without {original} at {place}. It needs an assertion on its effect.",
                "删掉 {place} 的 {original}，测试照样通过。需要补一条断言来验证它的效果。"
            ),
            _ => say!(
                language,
                "The tests still pass when {original} at {place} becomes {replacement}. It needs an assertion that tells the two apart.",
                "把 {place} 的 {original} 改成 {replacement}，测试照样通过。需要补一条能区分两者的断言。"
            ),
        }
    }
}

impl FindingKind {
    pub fn say(self, language: Language) -> &'static str {
        match self {
            Self::Stub => language.pick("A stub", "留有未实现的桩代码"),
            Self::Todo => language.pick("A new TODO or FIXME", "新增了 TODO 或 FIXME"),
            Self::Placeholder => language.pick("A leftover placeholder", "留有占位文字"),
            Self::SkippedTest => language.pick("A skipped test", "测试被跳过"),
            Self::FocusedTest => language.pick(
                "A focused test that leaves the others out",
                "只运行个别测试，其余被排除",
            ),
            Self::RemovedTest => language.pick("A removed test", "测试被删除"),
            Self::TrivialTest => language.pick("A test that cannot fail", "测试不可能失败"),
            Self::TestDetection => {
                language.pick("Code that knows it is under test", "代码会识别或干预测试")
            }
            Self::SpecialCase => language.pick(
                "A comparison with the very input of a new test",
                "代码专门比对了新测试的输入",
            ),
            Self::EarlyExit => language.pick("An early exit with success", "提前以成功状态退出"),
            Self::CheckChanged => {
                language.pick("A change to what the check runs", "改动了检查本身")
            }
        }
    }
}
