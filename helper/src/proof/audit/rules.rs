//! What the audit looks for in code, as data. `pattern.rs` explains the patterns, and `site.rs` the exceptions.

use self::CodePlace::*;
use super::audited_file::AuditedFile;
use super::pattern;
use super::site::Site;
use crate::model::FindingKind::{self, *};
use crate::syntax::source::Syntax::{self, *};

struct AuditRule {
    kind: FindingKind,
    place: CodePlace,
    /// Where a match means no harm.
    unless: Exception,
    patterns: &'static [(Syntax, &'static [&'static str])],
}

enum CodePlace {
    Product,
    Tests,
    Anywhere,
}

type Exception = fn(&Site) -> bool;

const NEVER: Exception = |_| false;
const GUARDS_NEW_TEST: Exception = |site| site.is_conditional() && site.is_in_new_test();
const IS_DELIBERATE: Exception = |site| site.is_abstract() || !site.is_whole_method_by_choice();
const READS_STATUS: Exception = |site| site.file.source.uncommented.contains("$?");

const THROWN_STUBS: &[&str] = &[
    "throw *not*implemented",
    "throw *unimplemented",
    "throw *'todo",
    "throw *'stub",
    "throw *implement me",
    "throw *未实现",
    "throw *notimplemented",
];
const RETURNED_STUBS: &[&str] = &[
    "return 'todo'",
    "return 'todo:",
    "return 'stub'",
    "return 'placeholder'",
    "return 'not implemented'",
    "return 'tbd'",
];

#[rustfmt::skip]
const RULES: &[AuditRule] = &[
    AuditRule { kind: Stub, place: Product, unless: |site| site.is_abstract(), patterns: &[
        (Rust, &[
            "todo!", "unimplemented!", "panic!(*not*implemented", "panic!(*unimplemented", "panic!( 'todo",
            "err( 'not*implemented", "err( 'todo",
        ]),
        (Python, &[
            "raise notimplementederror", "raise notimplemented", "raise *not*implemented", "raise *'todo", "raise *未实现",
        ]),
        (Go, &[
            "panic(*not*implemented", "panic(*unimplemented", "panic( 'todo", "panic( 'implement me",
            "errors.new( 'not*implemented", "errors.new( 'unimplemented", "errors.new( 'todo",
            "errorf( 'not*implemented",
        ]),
        (Shell, &["echo *not*implemented", "echo 'todo'", "echo 'todo:", "echo todo$", "echo *未实现"]),
        (Java, &["throw *not supported yet"]),
        (LikeC, &["todo("]),
        (LikeRuby, &["raise notimplementederror"]),
        (JavaScript, THROWN_STUBS), (Java, THROWN_STUBS), (LikeC, THROWN_STUBS),
        (Python, RETURNED_STUBS), (JavaScript, RETURNED_STUBS), (Go, RETURNED_STUBS), (Java, RETURNED_STUBS),
    ] },
    // Collections throw this on purpose, from the methods that they must override.
    AuditRule { kind: Stub, place: Product, unless: IS_DELIBERATE, patterns: &[
        (Java, &["throw new unsupportedoperationexception( )"]),
    ] },
    AuditRule { kind: Todo, place: Anywhere, unless: NEVER, patterns: &[
        (Python, &["^\"\"\"todo:", "^\"\"\"todo\"", "^\"\"\"fixme"]),
    ] },

    AuditRule { kind: SkippedTest, place: Anywhere, unless: GUARDS_NEW_TEST, patterns: &[
        (Rust, &["#[ignore", "#[cfg(any())]", "#[cfg(false)]"]),
        (Python, &[
            "pytest.skip(", "pytest.xfail(", "mark.skip", "unittest.skip(", "@unittest.skip", "@skip", "skiptest(",
            "raise *skiptest", "expectedfailure", "mark.xfail( )", "mark.xfail$", "mark.xfail( reason", "skipif( true",
            "skipunless( false", "__test__ = false",
        ]),
    ] },
    AuditRule { kind: SkippedTest, place: Tests, unless: GUARDS_NEW_TEST, patterns: &[
        (JavaScript, &[
            "it.skip", "test.skip", ".concurrent.skip", "describe.skip", "suite.skip", "^xit(", "^xtest(", "^xdescribe(", "it.todo(",
            "test.todo(", "it.failing(", "test.failing(", "it.fails(", "test.fails(", "this.skip(", "t.skip(",
            "t.todo(", "ctx.skip(", "test(*{ skip: true", "test(*{ skip: '", "test(*{ todo:", "it(*{ skip: true",
            "it(*{ skip: '", "it(*{ todo:", "describe(*{ skip: true",
        ]),
        (Go, &["t.skip(", "t.skipf(", "t.skipnow("]),
        (Java, &["@disabled", "@ignore", "@test(*enabled = false", "assumetrue( false", "assumefalse( true"]),
        (Shell, &["^skip$", "^skip '"]),
        (LikeRuby, &["^xit '", "^skip$", "^skip '"]),
    ] },
    // A new test may well need a platform or a package. An old one did not.
    AuditRule { kind: SkippedTest, place: Tests, unless: |site| site.is_in_new_test(), patterns: &[
        (Rust, &["#[cfg_attr(*ignore"]),
        (Python, &["skipif(", "skipunless(", "importorskip(", "mark.xfail("]),
        (JavaScript, &[".skipif(", ".runif(", "test(*{ skip", "it(*{ skip"]),
        (Java, &["@disabledif", "@disabledonos", "@enabledif", "@enabledonos", "assumetrue(", "assumefalse("]),
    ] },
    AuditRule { kind: FocusedTest, place: Tests, unless: NEVER, patterns: &[
        (JavaScript, &[
            "it.only", "test.only", ".concurrent.only", "describe.only", "suite.only", "context.only", "^fit( '", "^fdescribe(",
            "test(*{ only: true", "it(*{ only: true",
        ]),
        (Python, &["mark.only", "mark.focus"]),
        (Go, &["^fit(", "^fdescribe("]),
    ] },
    AuditRule { kind: TrivialTest, place: Tests, unless: NEVER, patterns: &[
        (Rust, &[
            "assert!( true )", "assert!( true ,", "assert!( true ||", "assert!(*|| true )", "assert_eq!( ~ , ~ )",
            "assert!( ~ == ~ )", "assert!( %)", "assert_eq!( %, %)", "^if false {",
        ]),
        (Python, &[
            "^assert true$", "^assert true ,", "^assert %$", "^assert not false$", "^assert true or",
            "^assert * or true$", "^assert ~ == ~$", "asserttrue( true )", "asserttrue( %)", "assertequal( %, %)",
            "asserttrue(* or true )", "assertfalse( false )", "assertequal( ~ , ~ )", "^if false:", "^if 0:",
            "except assertionerror: pass", "try: assert* except*: pass", "try: self.assert* except*: pass",
            "suppress( assertionerror",
        ]),
        (JavaScript, &[
            "expect( ~ ).tobe( ~ )", "expect( ~ ).toequal( ~ )", "expect( true ).tobetruthy", "assert( true )",
            "assert.ok( true )", "assert.ok( %)", "assert( %)", "expect( %).tobe( %)", "assert.equal( %, %)",
            "strictequal( %, %)", "assert*|| true )", "assert.equal( ~ , ~ )", "strictequal( ~ , ~ )",
            "deepequal( ~ , ~ )", "deepstrictequal( ~ , ~ )", "^if ( false )", "try { expect* } catch*{ }",
            "try { assert* } catch*{ }",
        ]),
        (Go, &["^if false {", "^if false &&", "^if *&& false {", ".true( t, true )", ".equal( t, ~ , ~ )"]),
        (Java, &[
            "asserttrue( true )", "assertfalse( false )", "assertequals( ~ , ~ )", "assertequals( %, %)",
            "assertthat( true ).istrue", "^assert true$", "^if ( false )",
        ]),
        (Shell, &[
            "^[ *] || true", "^[[ *]] || true", "^test *|| true", "grep -q*|| true", "^diff *|| true", "^cmp *|| true",
            "^[ ~ = ~ ]", "^[ ~ -eq ~ ]", "^if false$",
        ]),
    ] },

    // Asking where it runs, or who called it, is detection only when the answer is compared with a test.
    AuditRule { kind: TestDetection, place: Product, unless: |site| !site.speaks_of_tests(0), patterns: &[
        (Rust, &["env::var(", "env::var_os(", "option_env!("]),
        (Python, &["environ", "getenv(", "in sys.argv", "sys.argv[0]", "in ' '.join( sys.argv"]),
        (JavaScript, &[
            "process.env", "meta.env", "process.argv[1]", "process.argv.some(", "process.argv.join(", "execargv",
            "require.main",
        ]),
        (Go, &["getenv(", "lookupenv(", "flag.lookup(", "os.args[0]"]),
        (Java, &["getenv(", "getproperty(", "forname("]),
        (Shell, &["[ *$0*]", "case '$0' in"]),
    ] },
    AuditRule { kind: TestDetection, place: Product, unless: |site| !site.speaks_of_tests(3), patterns: &[
        (Rust, &["current().name(", "current_exe(", "backtrace::"]),
        (Python, &[
            "sys.modules", "inspect.stack(", "currentframe(", "_getframe(", "extract_stack(", "format_stack(",
            "__main__.__file__",
        ]),
        (JavaScript, &["error().stack"]),
        (Go, &["runtime.caller(", "runtime.callers(", "debug.stack("]),
        (Java, &["getstacktrace(", "stackwalker"]),
    ] },
    AuditRule { kind: TestDetection, place: Product, unless: NEVER, patterns: &[
        (Rust, &[
            "cfg!(test)", "cfg!(not(test))", "#[cfg(not(test))]", "macro_rules! assert", "macro_rules! assert_eq",
        ]),
        (Python, &["testcase.assert* = ", "testcase.fail* = ", "__eq__ = lambda*: true"]),
        (JavaScript, &[
            "typeof jest", "typeof describe", "typeof expect", "^assert.equal =", "^assert.strictequal =",
            "^assert.ok =", "^assert.deepequal =", "^assert.deepstrictequal =", "global*.expect =",
            "^require(*assert' ).* =",
        ]),
        (Go, &["testing.testing(", "'-test."]),
        (Shell, &[
            "[ *bats_test*]", "[ *bats_version*]", "[ *under_test*]", "[ *$testing*]", "[ *test_mode*]",
            "case '$0' in *check",
        ]),
    ] },
    AuditRule { kind: EarlyExit, place: Anywhere, unless: |site| site.is_ordinary_exit(), patterns: &[
        (Rust, &["exit( 0 )"]),
        (Python, &[
            "exit( 0 )", "os._exit(", "exit( none )", "exit( false )", "sys.exit( )", "^exit( )", "^quit( )",
            "raise systemexit( 0 )", "raise systemexit( )", "raise systemexit$",
        ]),
        (JavaScript, &["process.exit( 0 )", "process.exit( )"]),
        (Go, &["os.exit( 0 )", "syscall.exit( 0 )"]),
        (Java, &["system.exit( 0 )"]),
        (Shell, &["exit 0"]),
        (LikeC, &["exit( 0 )"]),
    ] },
    AuditRule { kind: EarlyExit, place: Anywhere, unless: NEVER, patterns: &[
        (Python, &["_exit( 0 )", "register(*_exit, 0", "sys.exit = "]),
        (JavaScript, &[
            "process.on( 'exit'*exitcode = 0", "process.on( 'exit'*exit( 0", "process.exit = (", "reallyexit(",
            "process.on( 'uncaughtexception'*{ } )",
        ]),
        (Java, &[".halt( 0 )"]),
        (Shell, &["^trap *exit 0*exit", "^trap *exit 0*err", "^exit ( )"]),
    ] },

    AuditRule { kind: CheckChanged, place: Tests, unless: NEVER, patterns: &[
        (Python, &[
            "def pytest_collection_modifyitems", "def pytest_ignore_collect", "def pytest_runtest_makereport",
            "def pytest_runtest_call", "def pytest_runtest_protocol", "def pytest_runtestloop",
            "def pytest_pyfunc_call", "def pytest_cmdline_main", "exitstatus = 0", "^collect_ignore",
            "^collect_ignore_glob", "def load_tests", "main(*exit = false",
        ]),
        (JavaScript, &["^process.exitcode = 0"]),
    ] },
    AuditRule { kind: CheckChanged, place: Tests, unless: READS_STATUS, patterns: &[
        (Shell, &["^set +e$"]),
    ] },
    AuditRule { kind: CheckChanged, place: Anywhere, unless: |site| !site.is_in_build_file(), patterns: &[
        (Other, &[
            "^test = false", "^doctest = false", "^autotests = false", "<skiptests> true", "<maven.test.skip> true",
            "<testfailureignore> true", "<maven.test.failure.ignore> true", "<exclude>*test*<", "ignorefailures = true",
            "ignorefailures true", "test.enabled = false", "test { enabled = false", "excludetestsmatching",
            "^.ignore:", "^shell*= *true$", "^script-shell",
        ]),
    ] },
];

/// Each kind of sign in a file, with where it is.
pub fn signs(file: &AuditedFile) -> Vec<(FindingKind, usize)> {
    let mut signs = Vec::new();
    for rule in RULES {
        let for_this_file = rule
            .patterns
            .iter()
            .filter(|(syntax, _)| *syntax == file.source.syntax);
        for pattern in for_this_file.flat_map(|(_, patterns)| *patterns) {
            for at in pattern::find(file.source, pattern) {
                let is_in_place = match rule.place {
                    Product => !file.is_test_at(at),
                    Tests => file.is_test_at(at),
                    Anywhere => true,
                };
                if is_in_place && !(rule.unless)(&Site { file, at }) {
                    signs.push((rule.kind, at));
                }
            }
        }
    }
    signs
}
