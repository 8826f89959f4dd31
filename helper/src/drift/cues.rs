//! The phrases, in English and Chinese, by which `phrasing` and `sentence` judge a page.

/// Phrases with `|` between them. Those in Latin letters match whole words only.
pub type Cues = &'static str;

pub const RECORD_FOLDERS: Cues = "changelog|changelogs|change logs|changeset|changes|release notes|releasenotes|releases|announce|announcements|news|blog|posts|adr|adrs|\
    decisions|decision records|rfc|rfcs|proposals|archive|archived|archives|completed|done|history|legacy|deprecated|old|\
    versioned docs|docs old|old docs|migration|migrating|upgrading|postmortems|retrospectives|归档|存档|已完成|决策|更新日志|迁移";
pub const RECORD_NAMES: Cues = "changelog|change log|changelogs|release notes|releasenotes|whats new|whatsnew|announcement|what s new|migration guide|\
    migrating|migrate from|migrate to|migration from|migration to|upgrade guide|upgrading|upgrade from|upgrade to|\
    breaking changes|deprecations|adr|decision record|decision records|decision log|postmortem|post mortem|retrospective|\
    version history|release history|revision history|\
    更新日志|变更日志|变更历史|更新说明|更新记录|变更记录|修订记录|版本历史|更新历史|发布说明|迁移指南|迁移说明|升级指南|升级说明|决策记录|复盘|已删除|已移除";
/// These mark a record only when they are the whole name, since "Database migration" is a manual.
pub const RECORD_ALONE: Cues = "changes|history|update history|news|updates|releases|migration|migrate|upgrade|decisions|removed|deprecated|deprecation|\
    迁移|升级|历史|决策|已完成|已移除|已废弃|新闻|最新动态";
/// Among instructions these head the way to do a thing, more often than what was done.
pub const ROUTINES: Cues = "releases|release notes|changelog|changes|updates|migration|migrate|upgrade|upgrading|迁移|升级|更新日志";
/// Fields that tie a page to one day, as "Last updated" does not.
pub const DAY_FIELDS: Cues = "date|created|completed|日期|创建日期|创建时间|完成日期|完成时间";
pub const MIGRATION: Cues = "migration|migrate|upgrade|迁移|升级";
pub const BETWEEN_VERSIONS: Cues = "from|to|v1|v2|v3|x|从|到";
pub const UPGRADE_GUIDE: Cues = "from|guide|breaking|从|指南";
/// "Add an entry to the changelog" is an instruction, and no record.
pub const EDITING: Cues = "add|update|write|writing|updating|the changelog";
pub const FRAGMENT_FOLDERS: Cues = "news|changeset|changelog|changelog d|newsfragments|changes";
pub const MONTHS: Cues = "january|february|march|april|may|june|july|august|september|october|november|december|\
    jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec";
pub const PLAN: Cues = "plan|plans|planning|计划|实施方案";
pub const TASK_LIST: Cues = "task|tasks|todo|roadmap|任务|方案";
/// Pages that a project keeps true, however they are written.
pub const LASTING_PAGES: Cues = "architecture|spec|design|架构";
/// Pages that are often written for one piece of work, and then left.
pub const WORK_NOTES: Cues = "work|todo|tasks|evidence|session|sessions|stories|sprint|milestone|phase|backlog|draft|drafts|report|reports|review|reviews|audit|research|investigation|analysis|summary|\
    fix|fixes|bugfix|issues|handoff|refactor|refactoring|cleanup|improvements|completion|implementation|optimization|notes|compare|\
    comparison|proposal|migration|方案|报告|调研|总结|分析|修复|重构|优化|记录";
pub const STUDY_TITLES: Cues = "rfc|prd|proposal|inventory|triage|report|draft|verification|findings|investigation|audit|报告|提案|草案|调研";
/// Headings that only a page written ahead of the work, or just after it, has.
pub const PROPOSAL_HEADINGS: Cues = "implementation plan|implementation checklist|implementation order|implementation phases|\
    current state|proposed|open questions|acceptance criteria|files to modify|files to create|files changed|\
    files modified|changes made|实施步骤|实施计划|实现计划|现状分析|验收标准|修改的文件|修改文件";
/// Folders of thinking aloud, whose names are those of the day or were only ever proposed.
pub const DESIGN_NOTES: Cues = "design|designs|ideas|notes|explorations|brainstorms|设计|想法|笔记";
pub const UNWRITTEN: Cues = "todo|tbd|wip|coming soon|to be written|not yet written|not written yet|planned|待写|待补充|待编写|待完成|编写中|即将推出";
/// Where a project keeps the pages that it means to be true.
pub const MANUAL: Cues = "readme|contributing|architecture|docs|doc|documentation|devdocs|spec|specs|book|guide|guides|manual|wiki|website|claude|cursor|\
    github|rules|skills|agents|文档";
pub const FOR_CONTRIBUTORS: Cues = "contributing|development|hacking|maintainers|开发|贡献";
pub const FOR_DEVELOPERS: Cues = "readme|contributing|contributor|contributors|development|developing|developer|developers|develop|dev|\
    hacking|architecture|design|spec|specs|internal|internals|maintainers|rules|claude|github|agents|开发|架构|设计|贡献|规范";
pub const FINISHED: Cues = "done|complete|completed|finished|implemented|shipped|merged|closed|archived|superseded|deprecated|obsolete|\
    rejected|abandoned|historical|已完成|已实现|已实施|已上线|已归档|已废弃|已取代";
pub const UNFINISHED: Cues = "not|partly|partially|部分";
pub const ACCEPTED: Cues = "accepted|已接受|已采纳";
pub const DECISION: Cues = "decision|决策|决定";

/// The sentence itself says that the thing is no more. "reference" stands for the thing.
pub const GONE: Cues = "formerly|previously|used to be|used to live|used to have|no longer|was removed|were removed|been removed|\
    was deleted|were deleted|been deleted|was renamed|were renamed|been renamed|renamed to|renamed from|was moved|been moved|\
    moved from|has migrated from|we migrated from|was replaced|been replaced|removed in|we removed|we renamed|we moved|we deleted|is gone|are gone|the old|old name|\
    older versions|still contains|was called|superseded|reintroduce|reference does not exist|reference doesn t exist|no reference|\
    removed reference|deleted reference|renamed reference|replaced reference|replaces reference|删除了 reference|移除了 reference|删掉了 reference|\
    不提供|没有 reference|\
    已删除|已移除|已被删|已被移|已被替|已被废|已被重命名|已经删|已废弃|已弃用|不再|曾经|曾用|原名|原来|原先|以前|旧的|旧版|更名为|改名为|已重命名|已改名|已迁移|已移至|已移到|reference 不存在|已不存在";
/// These may say so, when they were written after it went.
pub const PERHAPS_GONE: Cues = "removed|deleted|renamed|moved|replaced|replaces|deprecated|legacy|old|older|former|was|were|had|\
    used to|dropped|retired|migrated|merged into|instead of|earlier|originally|obsolete|stale|not reference|not or reference|not the|reference arrow|\
    never a|never an|never use|never reference|not allowed|forbidden|recreate|禁止|do not use|don t use|prior to|earlier than|there is no|does not exist|doesn t exist|不存在|已被|rather than|不要用|不要使用|而不是|\
    删除|删掉|移除|重命名|改名|改为|替换|取代|废弃|弃用|迁移|合并到|旧";
pub const READERS_OWN: Cues = "your project|your own|your app|your application|your repo|your repository|your home|your workspace|\
    your site|your plugin|your package|your codebase|their project|user s project|consumer s|\
    你的项目|您的项目|你自己的|自己的项目|你的应用|你的仓库|你的插件|用户的项目|用户项目";
/// The thing is made at run time.
pub const MADE: Cues = "create a|create an|creates|is created|are created|be created|generates|is generated|are generated|be generated|\
    is written|are written|writes to|generated reference|already generated|created by|created on|\
    生成的|写入|输出到|at run time|at runtime|创建一个|新建|会生成|自动生成|将生成|会创建|自动创建|运行时";
/// The thing is the maker, and not what is made.
pub const MAKES_OTHERS: Cues =
    "from reference|by reference|reference generates|reference creates|由 reference|根据 reference";
pub const EXAMPLE: Cues = "e g|for example|for instance|such as|example|例如|比如";
pub const SUGGESTION: Cues = "like|your|create|你的|创建";
