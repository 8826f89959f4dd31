//! Telling the user who pays for a run, and what bounds the spend.

use super::interface::Payer;
use crate::model::{Agent, Terms};
use crate::sys::text::{Language, say};

impl Payer {
    pub fn say(self, language: Language) -> &'static str {
        match self {
            Self::Subscription => language.pick("your subscription", "你的订阅"),
            Self::ApiKey => language.pick("your API key", "你的 API 密钥"),
            Self::Unknown => language.pick("the account that is logged in", "当前登录的账号"),
        }
    }

    /// A chat's hooks are told neither its cost nor that it has begun to use credits.
    pub fn say_chat_bound(self, language: Language) -> &'static str {
        if self == Self::ApiKey {
            return language.pick(
                "A chat reports no cost, so only time and attempts bound the spend. `tao night run` keeps a budget.",
                "对话里无法统计费用，花费只受时长和重试次数的限制。`tao night run` 可以设预算。",
            );
        }
        language.pick(
            "A chat reports no cost: if you have usage credits on, it spends them past your usage limit, bounded only by time, attempts and your account's own cap. `tao night run` waits for the reset instead.",
            "对话里无法统计费用：如果开启了额外用量，超出用量上限后会继续扣费，只受时长、重试次数和账号自身限额的约束。`tao night run` 则会等待额度重置。",
        )
    }
}

impl Agent {
    /// What bounds the spend of this agent's headless workers.
    pub fn say_bound(&self, terms: &Terms) -> String {
        let language = terms.language;
        if !self.reports_cost() {
            return say!(
                language,
                "Unless the agent reports its cost, only time and attempts bound the spend.",
                "如果 agent 不报告费用，花费就只受时长和重试次数的限制。"
            );
        }
        match terms.budget_usd {
            Some(usd) if terms.options.may_use_credits && self.payer() != Payer::ApiKey => say!(
                language,
                "Workers stop at ${usd}, and until then may spend usage credits.",
                "执行者花到 ${usd} 即停，在此之前可以使用额外用量。"
            ),
            Some(usd) => say!(
                language,
                "Workers stop at ${usd}.",
                "执行者花到 ${usd} 即停。"
            ),
            None => say!(
                language,
                "At its usage limit, workers wait for the reset rather than go on with usage credits.",
                "达到用量上限时，执行者会等待重置，不会靠额外用量继续。"
            ),
        }
    }
}
