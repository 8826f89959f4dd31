//! The vocabulary of plans, in English and Chinese.

use super::lexicon::{Lexicon, WordList};
use super::task::{Grade, PlanStatus, TaskField, TaskKind, WorkerRole};
use crate::sys::text::Language;

macro_rules! words {
    ($words:expr) => {
        Lexicon::new(&[((), $words)])
    };
}

pub static STATUS: Lexicon<PlanStatus> = Lexicon::new(&[
    (
        PlanStatus::Done,
        "done|complete|completed|finished|implemented|merged|shipped|fixed|resolved|closed|verified|landed|passed|\
         已完成|完成|已经完成|全部完成|做完|已做完|已做|已实现|已合入|已合并|已修复|已解决|已上线|已交付|已验收|已验证|已关闭|已完结",
    ),
    (
        PlanStatus::Pending,
        "pending|todo|to do|to-do|tbd|ready|open|new|planned|queued|backlog|next|not started|not_started|not-started|\
         notstarted|unstarted|not done|not yet|not complete|not completed|not implemented|incomplete|\
         待开始|未开始|未完成|待完成|待做|待办|待处理|待开发|待实现|待执行|待实施|待启动|待修复|未实现|未做|没做|还没做|未启动|\
         尚未开始|计划中|规划中|已计划|就绪",
    ),
    (
        PlanStatus::Running,
        "running|in progress|in_progress|in-progress|inprogress|wip|doing|started|active|ongoing|underway|working|\
         partial|partially|partly|mostly|进行中|正在|开发中|处理中|执行中|实施中|测试中|已开始|在做|部分|基本完成",
    ),
    (
        PlanStatus::Blocked,
        "blocked|stuck|failed|defer|deferred|postponed|paused|parked|on hold|on-hold|hold|waiting|awaiting|later|\
         someday|review|in review|in_review|in-review|needs review|pending review|pending approval|ready for review|\
         已阻塞|阻塞|被阻塞|受阻|卡住|失败|暂缓|暂停|已暂停|搁置|延期|已延期|推迟|延后|挂起|等待|待review|待 review|待评审|\
         待审核|待确认|待验收|待定|待决策",
    ),
    (
        PlanStatus::Cancelled,
        "cancelled|canceled|wontfix|won't fix|won't do|wont do|superseded|declined|dropped|abandoned|rejected|\
         obsolete|removed|skipped|skip|duplicate|n/a|not needed|not planned|\
         已取消|取消|已废弃|废弃|作废|已放弃|放弃|不做|已跳过|跳过|已拒绝|已移除",
    ),
]);

/// Words that take back a tick before them.
pub static PARTLY: WordList = words!("partial|partially|partly|mostly|except|部分|基本完成");
/// Words for "done" that can also tell someone to do it.
pub static IMPERATIVES: WordList = words!("complete|完成|做完");
/// After a word for "done", these say when, where or by whom.
pub static AFTER_DONE: WordList = words!(
    "in|on|at|by|via|to|into|with|and|as|pr|commit|see|today|yesterday|already|successfully|\
     jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\
     january|february|march|april|june|july|august|september|october|november|december"
);

pub static MARKS: Lexicon<PlanStatus> = Lexicon::new(&[
    (PlanStatus::Done, "✅|✔|✓|☑|☒|√"),
    (PlanStatus::Pending, "⬜|🔲|☐|□|◻|⚪|○"),
    (PlanStatus::Running, "🚧|🔄|🔶|🔨|🏗|▶"),
    (PlanStatus::Blocked, "⛔|🚫|🛑|⏸|🔒"),
    (PlanStatus::Cancelled, "🗑|⏭"),
]);

/// Marks that people use in several senses: a word after one decides, and this is the reading without.
pub static AMBIGUOUS_MARKS: Lexicon<PlanStatus> = Lexicon::new(&[
    (PlanStatus::Pending, "❌|⏳|⌛|📋|📝|🔜|✗|✘|⭕"),
    (PlanStatus::Running, "🟡"),
]);

/// What stands between a checkbox's brackets. `-` is running in Kiro's files.
pub static BOXES: Lexicon<PlanStatus> = Lexicon::new(&[
    (PlanStatus::Done, "x|ｘ|×"),
    (PlanStatus::Running, "~|～|/"),
    (PlanStatus::Blocked, "!|！|?|？|>"),
    (PlanStatus::Cancelled, "-|－|c"),
]);

pub static BOX_WORDS: WordList =
    words!("todo|wip|done|blocked|in progress|cancelled|待办|进行中|完成|已完成|阻塞|已取消");

/// How tao writes a status where the file gives no example. Marks have bars between them, and the best comes first.
pub struct StatusSpelling {
    pub boxes: &'static str,
    pub emoji: &'static str,
    pub english: &'static str,
    pub chinese: &'static str,
}

pub fn spelling(status: PlanStatus) -> StatusSpelling {
    let (boxes, emoji, english, chinese) = match status {
        PlanStatus::Pending => (" ", "⬜|🔲|☐", "pending", "待开始"),
        PlanStatus::Running => ("~|/", "🚧|🔄|🔶", "in progress", "进行中"),
        PlanStatus::Done => ("x", "✅|✔", "done", "已完成"),
        PlanStatus::Blocked => ("!|?|>", "⛔|🛑|⏸", "blocked", "已阻塞"),
        PlanStatus::Cancelled => ("-|c", "🗑|⏭", "cancelled", "已取消"),
    };
    StatusSpelling {
        boxes,
        emoji,
        english,
        chinese,
    }
}

pub static FIELDS: Lexicon<TaskField> = Lexicon::new(&[
    (
        TaskField::Id,
        "id|#|＃|no|no.|task id|task_id|taskid|task #|key|编号|序|序号|任务id|任务 id|任务编号|任务号",
    ),
    (
        TaskField::Title,
        "task|task name|task title|task description|subtask|todo|任务|任务名称|任务名|任务标题|任务描述|任务内容|任务项|子任务|待办|待办事项",
    ),
    (
        TaskField::Status,
        "status|state|状态|当前状态|任务状态|完成状态|完成情况",
    ),
    (
        TaskField::Depends,
        "depends|depends on|depends-on|depends_on|dependson|dependencies|dependency|deps|dep|blocked by|blocked-by|\
         blocked_by|prerequisites|prerequisite|依赖|依赖于|依赖项|依赖任务|依赖关系|前置|前置任务|前置依赖",
    ),
    (
        TaskField::Check,
        "check|checks|check command|verify|verification|检查|检查命令|验证|验证命令|验证方式|验收命令",
    ),
    (
        TaskField::Acceptance,
        "acceptance|acceptance criteria|done when|definition of done|dod|验收|验收要点|验收标准|验收条件|验收方式|完成标准",
    ),
    (
        TaskField::Files,
        "files|file|paths|context|context files|文件|涉及文件|相关文件|改动文件|修改文件|上下文",
    ),
    (TaskField::Grade, "grade|分级|等级|评级|级别"),
    (TaskField::Kind, "kind|类型|种类"),
    (TaskField::Role, "role|角色"),
    (
        TaskField::Caveat,
        "assumption|assumptions|question|caveat|assumption or question|假设|问题|疑问|假设或问题",
    ),
    (
        TaskField::Left,
        "left|left for you|留给你|留给用户|遗留命令|留待|遗留",
    ),
    (
        TaskField::Details,
        "details|detail|description|desc|详情|描述|说明|细节",
    ),
    (TaskField::Notes, "notes|note|remarks|备注"),
    (TaskField::Phase, "phase|阶段"),
    (TaskField::Priority, "priority|prio|优先级"),
    (TaskField::Source, "source|来源"),
    (TaskField::Created, "created|创建|创建时间|创建于"),
]);

impl TaskField {
    /// The key that tao writes for it in a `key: value` line.
    pub fn key(self, language: Language) -> &'static str {
        let (english, chinese) = match self {
            Self::Status => ("status", "状态"),
            Self::Depends => ("depends", "依赖"),
            Self::Check => ("check", "检查"),
            Self::Files => ("context", "相关文件"),
            Self::Details => ("description", "描述"),
            Self::Priority => ("priority", "优先级"),
            Self::Source => ("source", "来源"),
            Self::Created => ("created", "创建"),
            _ => ("note", "备注"),
        };
        language.pick(english, chinese)
    }
}

/// Columns that hold titles when something else shows that the rows are tasks.
pub static LIKELY_TITLES: WordList = words!("title|item|work item|action item|标题|事项|工作项");
/// Columns that hold titles only beside both an ID and a status.
pub static POSSIBLE_TITLES: WordList = words!(
    "description|name|summary|feature|story|action|work|what|描述|内容|名称|功能|工作内容|说明"
);
pub static TICK_COLUMNS: WordList =
    words!("done|done?|progress|完成|是否完成|进度|✓|✔|✅|☐|[ ]|[x]");

/// Columns and sections that list something other than work.
pub static OTHER_THINGS: WordList = words!(
    "risk|risks|mitigation|decision|decisions|adr|adrs|library|libraries|package|member|members|staff|person|team|\
     document|documents|endpoint|endpoints|method|count|counts|total|milestone|milestones|revision|revisions|version|\
     changelog|requirement|requirements|value|command|price|cost|单价|总成本|glossary|references|open questions|\
     风险|对策|决议|决策|库|成员|姓名|人员|分工|文档|接口|端点|数量|任务数|合计|统计|里程碑|修订|版本|变更记录|需求|值|命令|术语"
);
/// The prefixes of their IDs.
pub static OTHER_PREFIXES: WordList = words!("r|risk|d|adr|dec|m|ms|fr|nfr|req|sc|ac|us|uc|q|v|tc");
pub static TASK_PREFIXES: WordList = words!("t|task");
/// Names that look like IDs.
pub static NOT_IDS: WordList =
    words!("utf|sha|iso|rfc|gpt|cve|aes|rsa|md|tls|http|ipv|pep|es|v|x|covid|ieee|h.");

pub static LEGEND: WordList =
    words!("legend|key|status key|markers|图例|约定|状态说明|标记说明|符号说明|状态标记");
pub static MEANS: WordList = words!("=|＝|means|marks|表示|代表");
/// Headings whose plain bullets are not work, and titles that only say more about a task.
pub static REMARK_HEADINGS: WordList = words!(
    "notes|note|remarks|details|summary|results|result|context|background|rules|constraints|out of scope|non-goals|\
     备注|说明|详情|总结|背景|规则|约束|注意|注意事项"
);
pub static TASK: WordList = words!("task|subtask|sub-task|任务|子任务");
pub static PHASE: WordList = words!("phase|phases|stage|milestone|sprint|wave|阶段|里程碑");
pub static NOTHING: WordList = words!("-|--|—|——|–|－|/|none|n/a|无|没有|暂无");
pub static RANGE: WordList = words!("-|–|—|－|~|～|〜|→|->|..|...|…|to|through|至|到");
pub static PASSES: WordList = words!(
    "passes|pass|passed|passing|must pass|should pass|succeeds|is green|green|ok|exits 0|exit 0|exits with 0|run|\
     通过|全部通过|全通过|测试通过|能通过|必须通过|应通过|全绿|成功|运行|执行"
);

/// Keys of the `key:value` words that may end a title.
pub static TRAILING_KEYS: WordList = words!(
    "completed|started|logged|verified|due|ref|pr|assignee|owner|actual|estimate|est|blocks|tier|model"
);
/// After these, a `#tag` or `@name` is part of the sentence.
pub static CONNECTIVES: WordList = words!("to|with|for|from|by|in|on|of|and|or|as|use|ask|the|a");

pub static GRADES: Lexicon<Grade> = Lexicon::new(&[
    (Grade::Green, "green|绿|绿色|绿灯|🟢"),
    (Grade::Yellow, "yellow|amber|黄|黄色|黄灯|🟡"),
    (Grade::Red, "red|红|红色|红灯|🔴"),
]);

pub static KINDS: Lexicon<TaskKind> = Lexicon::new(&[
    (
        TaskKind::Change,
        "change|feature|feat|fix|bug|bugfix|docs|chore|改动|变更|修改|功能|修复|新增|开发|文档",
    ),
    (TaskKind::Refactor, "refactor|refactoring|重构"),
    (TaskKind::Tests, "tests|test|测试|补测试"),
    (TaskKind::Review, "review|评审|审查|审阅"),
]);

pub static ROLES: Lexicon<WorkerRole> = Lexicon::new(&[
    (WorkerRole::Architect, "architect|架构"),
    (WorkerRole::Verifier, "verifier|验证"),
    (WorkerRole::Reviewer, "reviewer|评审|审查"),
]);

/// Status words that are plain enough to write again for another task.
pub static COMMON_STATUSES: WordList = words!(
    "done|complete|completed|pending|todo|to do|not started|running|in progress|in_progress|in-progress|wip|doing|\
     blocked|cancelled|canceled|已完成|完成|待开始|未开始|待做|待办|进行中|已阻塞|阻塞|已取消|取消"
);
pub static SECTION_NOUNS: WordList = words!("tasks|items|work|任务|的任务|事项|项|中");
/// As a heading, each of these names a kind of work and not a state.
pub static ACTIVITIES: WordList =
    words!("review|running|working|active|started|duplicate|skip|failed|部分|失败|取消");
pub const NUMERALS: [char; 11] = [
    '零', '一', '二', '三', '四', '五', '六', '七', '八', '九', '十',
];
pub static TOTALS: WordList = words!("total|totals|subtotal|合计|总计|小计|...|…");
pub static OTHER_SECTIONS: WordList = words!(
    "risk|risks|decision|decisions|adrs|libraries|staff|team|documents|endpoints|milestones|revision|revisions|\
     changelog|requirements|glossary|references|questions|风险|决议|决策|人员|团队|文档|里程碑|修订|变更记录|术语|参考"
);
pub static WORK: WordList = words!("task|tasks|todo|backlog|任务|待办");

pub static STEP: WordList = words!("step|subtask|sub-task|步骤|子任务");
pub static STORY: WordList = words!("story|user story|故事|用户故事");
/// The heading that BMAD gives a story's tasks.
pub static STORY_TASKS: WordList =
    words!("tasks / subtasks|tasks/subtasks|任务 / 子任务|任务/子任务");
pub static PARALLEL: WordList = words!(
    "parallel|in parallel|parallelizable|parallelisable|can run in parallel|runs in parallel|can be done in parallel|\
     independent|并行|可并行|可以并行|可并行执行|可与"
);
/// What may follow one of those and leave it a mark.
pub static PARALLEL_TAILS: WordList = words!("yes|true|with|to|of|task|group|.|。|是|可以|与|任务");

/// What a passage outside the tasks is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Goal,
    /// It stands in for a goal that the plan does not state.
    Overview,
    Constraints,
    /// Such as "Important". Its prose is a constraint, but a todo list may keep its urgent tasks there.
    Emphasis,
    /// How the whole plan is judged, or what people do after it.
    Criteria,
}

impl Topic {
    pub fn rules_out_tasks(self) -> bool {
        matches!(self, Self::Constraints | Self::Criteria)
    }
}

pub static TOPICS: Lexicon<Topic> = Lexicon::new(&[
    (
        Topic::Goal,
        "goal|goals|project goal|overall goal|objective|objectives|purpose|aim|mission|vision|\
         目标|目的|总目标|总体目标|项目目标|核心目标|本期目标|愿景|背景与目标|背景和目标",
    ),
    (
        Topic::Overview,
        "overview|introduction|story|user story|概述|概览|简介|项目概述|项目简介|用户故事",
    ),
    (
        Topic::Constraints,
        "constraint|constraints|global constraints|technical constraints|key constraints|hard constraints|\
         ground rules|guardrails|out of scope|out-of-scope|not in scope|non-goal|non-goals|non goals|nongoals|\
         do not|don't|must not|must not have|what we're not doing|what we are not doing|\
         约束|约束条件|全局约束|技术约束|硬约束|铁律|红线|禁止|禁止事项|\
         非目标|范围外|范围之外|不在范围内|不在范围|不在本期范围|不做的事|不做什么|明确不做|本期不做",
    ),
    (
        Topic::Emphasis,
        "important|critical|warning|caution|rules|invariants|restrictions|boundaries|conventions|\
         重要|注意|注意事项|警告|限制|规则|原则|边界",
    ),
    (
        Topic::Criteria,
        "acceptance|acceptance criteria|success criteria|exit criteria|completion criteria|done criteria|done when|\
         definition of done|dod|definition of ready|success metrics|post-completion|\
         验收标准|验收条件|验收要点|验收清单|成功标准|完成标准|完成定义|完成的定义",
    ),
]);
pub static RULES: WordList = words!("rules|constraints|guardrails|conventions|invariants");
pub static AND: WordList = words!("and|&|/|与|和|及|、");
/// A line with one of these is a constraint wherever it stands.
pub static ORDERS: WordList = words!(
    "do not|don't|don’t|never|must|mustn't|should not|shouldn't|untouched|unchanged|off limits|off-limits|no new|\
     不要|不得|不许|不准|不能|不允许|不改|不动|不修改|不引入|别动|别改|别碰|禁止|严禁|请勿|切勿|必须|务必|保持不变"
);
