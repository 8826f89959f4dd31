# Settings for `tao loop`. Each is optional, and a running loop picks up edits.

# verify_mode: tests        # dev-first, tests or strict
# daily_budget_usd: 25      # for all repositories together; .inf for no limit
# agent: claude             # or codex, gemini, opencode
# model: sonnet

# decisions:                # workers follow these in place of asking
#   - Prefer the standard library to a new dependency.

# repos:                    # by name or by path
#   prototype:
#     verify_mode: dev-first
#     check: npm test
#     decisions:
#       - The API may still change freely.
