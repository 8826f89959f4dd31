//! A check's result in a few words.

use crate::model::{Cause, Counts, Receipt};
use crate::sys::process::End;
use crate::sys::text::Language;

impl Receipt {
    pub fn summary(&self, language: Language) -> String {
        let said = match (self.end, self.cause, self.tests) {
            (End::TimedOut | End::Idle, ..) => language.pick("timed out", "超时"),
            (End::Cancelled, ..) => language.pick("stopped", "已中止"),
            (End::Signalled, ..) => language.pick("killed by a signal", "被信号终止"),
            (_, Some(Cause::Build), _) => language.pick("does not build", "无法构建"),
            (_, Some(Cause::NoTests), _) => language.pick("no test ran", "没有运行任何测试"),
            (End::Exit(code), None, Some(tests)) if code == 0 || tests.failed > 0 => {
                return tally(tests, language);
            }
            (End::Exit(code), ..) => return format!("{} {code}", language.pick("exit", "退出码")),
        };
        said.to_owned()
    }
}

fn tally(tests: Counts, language: Language) -> String {
    let parts = [
        (tests.failed, "failed", "失败"),
        (tests.passed, "passed", "通过"),
        (tests.skipped, "skipped", "跳过"),
    ];
    let said = parts
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|&(count, english, chinese)| {
            let unit = match (tests.packages, count) {
                (false, _) => language.pick("", "个"),
                (true, 1) => language.pick("package ", "个包"),
                (true, _) => language.pick("packages ", "个包"),
            };
            format!("{count} {unit}{}", language.pick(english, chinese))
        });
    said.collect::<Vec<_>>().join(language.pick(", ", "，"))
}
