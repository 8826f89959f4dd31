//! Why no worker can run, in words.
//!
//! A halt is stored in English, and is read later by whoever opens the run. So each cause is fixed words around
//! what the agent said, by which the stored sentence can be told in Chinese.

use super::interface::Ending;
use crate::sys::text::Language;

/// In English and in Chinese, with `{}` where the agent's own words go.
pub(super) struct FatalCause(&'static str, &'static str);

pub(super) const CLAUDE_LOGIN: FatalCause = FatalCause(
    "Claude Code's login was refused ({}); run `claude auth login`, or check the API key",
    "Claude Code 的登录被拒绝（{}）。请运行 `claude auth login`，或检查 API 密钥。",
);
pub(super) const CODEX_LOGIN: FatalCause = FatalCause(
    "Codex's login was refused ({}); run `codex login`, or check the API key",
    "Codex 的登录被拒绝（{}）。请运行 `codex login`，或检查 API 密钥。",
);
pub(super) const GEMINI_LOGIN: FatalCause = FatalCause(
    "Gemini CLI's login was refused{}; it needs GEMINI_API_KEY, Vertex AI or an enterprise licence",
    "Gemini CLI 的登录被拒绝{}。它需要 GEMINI_API_KEY、Vertex AI 或企业许可。",
);
pub(super) const NEEDS_CREDITS: FatalCause = FatalCause(
    "this model is paid with usage credits{}; give a budget, or choose another model",
    "这个模型要用额外用量付费{}。请设定预算，或换一个模型。",
);
pub(super) const NO_CREDIT: FatalCause =
    FatalCause("the account has no credit: {}", "账号余额不足：{}");
pub(super) const NO_GUARD: FatalCause = FatalCause(
    "Claude Code did not start tao's guard, so it was given no work: {}",
    "Claude Code 没有启动 tao 的守卫，因此没有给它分配任务：{}",
);
pub(super) const CODEX_NO_GUARD: FatalCause = FatalCause(
    "Codex did not start tao's guard, so it was given no work: {}",
    "Codex 没有启动 tao 的守卫，因此没有给它分配任务：{}",
);
pub(super) const CODEX_DID_NOT_START: FatalCause =
    FatalCause("Codex did not start: {}", "Codex 没能启动：{}");
pub(super) const NOT_INSTALLED: FatalCause =
    FatalCause("the agent is not installed; {}", "agent 尚未安装：{}");

const ALL: [FatalCause; 9] = [
    CLAUDE_LOGIN,
    CODEX_LOGIN,
    GEMINI_LOGIN,
    NEEDS_CREDITS,
    NO_CREDIT,
    NO_GUARD,
    CODEX_NO_GUARD,
    CODEX_DID_NOT_START,
    NOT_INSTALLED,
];

impl FatalCause {
    pub(super) fn ending(&self, detail: &str) -> Ending {
        Ending::Fatal(self.0.replace("{}", detail.trim()))
    }
}

/// The sentence of an [`Ending::Fatal`] in `language`. What the agent itself said stays as it is.
pub fn say_fatal(sentence: &str, language: Language) -> String {
    for FatalCause(english, chinese) in ALL {
        if let Some((opening, closing)) = english.split_once("{}")
            && let Some(rest) = sentence.strip_prefix(opening)
            && let Some(detail) = rest.strip_suffix(closing)
        {
            return language.pick(english, chinese).replace("{}", detail);
        }
    }
    sentence.to_owned()
}
