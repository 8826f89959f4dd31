// What tao sends. The Rust files beside this folder make each of these.

type Status =
  | "verified"
  | "reviewed"
  | "accepted"
  | "confirm"
  | "done_by_user"
  | "blocked"
  | "running"
  | "queued"
  | "held"
  | "skipped"
  | "cancelled";
type Outcome = "verified" | "confirm" | "blocked" | "untouched";
type RunState = "working" | "waiting" | "needs_you" | "paused" | "trouble" | "done" | "no_plan";
type Size = { files: number; added: number; removed: number };
type Remark = { text: string; detail: string | null };
type Left = { task?: string | null; command: string; why: string };

/** The page shows the label, and sends the rest back as it came. */
type Action = { kind: string; label: string; needs: "word" | "check" | null };
/** A task at one revision, with what can be done about it. The recommended action is first. */
type Choices = { id: string; title: string; revision: number; actions: Action[] };
type Decision = Choices & { outcome: Outcome; question: string; unblocks: number };
type Answered = { revision: number; actions: Action[]; status: Status; queued: string[] };

type Overview = {
  runs: Run[];
  loop: {
    is_up?: boolean;
    is_frozen?: boolean;
    spent_today_usd?: number;
    daily_budget_usd?: number | null;
    error?: string;
  } | null;
  news: [run: string, News][];
};
type News = { at: string; task: string | null; title: string | null; text: string; outcome: Outcome | null };

type Run = {
  key: string;
  workflow: "night" | "loop" | "todo" | "yushio";
  repository: string;
  path: string;
  state: RunState;
  reason: string | null;
  can_resume: boolean;
  command: string | null;
  inbox: string[];
  running: { id: string; title: string; since: string | null; last_line: string | null }[];
  summary: {
    branch: string | null;
    last_event_at: string | null;
    totals: Partial<Record<Status, number>>;
    task_count: number;
    done: number;
    decisions: Decision[];
    unapplied: number;
    cost_usd: number | null;
  };
};

type RunDetails = {
  tasks: TaskLine[];
  notices: Remark[];
  left: Left[];
  stretches: Stretch[];
  users_branch: string | null;
};
type TaskLine = {
  id: string;
  title: string;
  status: Status;
  size: Size | null;
  cost_usd: number | null;
  is_unapplied: boolean;
  needs_decision: boolean;
};
type Stretch = { task: string | null; start: string; end: string | null; text: string | null; outcome: Outcome | null };
type Found = { found: { run: string; task: TaskLine }[]; count: number };

type TaskDetails = {
  entry: Choices & {
    status: Status;
    commit: string | null;
    size: Size | null;
    cost_usd: number | null;
    check: string | null;
    caveat: string | null;
    depends: string[];
    proof: string | null;
    review: string | null;
    cause: string | null;
    notes: string[];
  };
  is_unapplied: boolean;
  needs_decision: boolean;
  previous: string | null;
  next: string | null;
  details: Markdown[];
  acceptance: Markdown[];
  account: Markdown[] | null;
  words: string[];
  reasons: Remark[];
  checks: Check[];
  objections: string[];
  line_notes: LineNote[];
  failures: string[];
  left: Left[];
  attempts: Stretch[];
  change: unknown;
};
type Markdown = string | { tag: string; href?: string; start?: number; children: Markdown[] };
type Check = {
  command: string;
  tree: string;
  passed: boolean;
  summary: string;
  millis: number;
  failing: string[];
  output: string;
};
type LineNote = { commit: string | null; path: string; line: number; text: string };
type LogPiece = { text: string; start: number; end: number };

type DiffPart = { source: "branch" | "commit" | "attempt" | "local"; before: string; after: string; files: DiffFile[] };
type DiffFile = {
  path: string;
  old_path: string | null;
  old_mode: string | null;
  new_mode: string | null;
  added: number;
  removed: number;
  is_binary: boolean;
  is_generated: boolean;
};
type Patch =
  { kind: "binary"; old_bytes: number | null; new_bytes: number | null } | { kind: "text"; lines: PatchLine[] };
type PatchLine = {
  kind: "hunk" | "same" | "added" | "removed" | "no_newline";
  old: number | null;
  new: number | null;
  spans: [colour: string | null, text: string][];
};

type RemovalOffer = { repo: string; goes: string[]; stays: string[]; token: string };

/** What each call answers. */
type Answers = {
  overview: Overview;
  search: Found;
  run: RunDetails;
  task: TaskDetails;
  diff: DiffPart[];
  patch: Patch;
  log: LogPiece;
  decide: Answered;
  apply: { count: number; message: string };
  resolve: { message: string };
  resume_night: unknown;
  pause: unknown;
  offer_removal: RemovalOffer;
  remove: unknown;
};
