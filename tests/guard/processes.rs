//! An agent ends only the processes and containers that it started.

use std::path::Path;

use tao::guard;
use tao::model::Rule;

use super::{expect, project};
use crate::support::Sandbox;

#[test]
fn killing_by_name_or_wholesale_is_refused() {
    expect(
        &project(Path::new("/srv/work/app")),
        Some(Rule::Kill),
        &[
            "pkill node",
            "sudo /usr/bin/pkill -9 -f 'vite dev' || true",
            "pkill -u $USER",
            "pkill -P 1",
            "killall -9 python3",
            "taskkill //F //IM node.exe",
            "taskkill.exe /f /im node.exe",
            "pwsh -Command 'Get-Process node | Stop-Process -Force'",
            "kill -9 -1",
            "kill -s KILL -1",
            "kill -- -1",
            "kill 1",
            "kill $(pgrep -f server)",
            "kill -9 `pidof node`",
            "pgrep node | xargs -r kill -9",
            "ps aux | grep '[n]ode' | awk '{print $2}' | xargs kill",
            "ps -ef | while read user pid rest; do kill $pid; done",
            "for p in $(pgrep java); do kill \"$p\"; done",
            "lsof -t -c node | xargs kill",
            "fuser -km /home",
            "npx fkill-cli node",
            "python3 -c \"import os; os.system('pkill node')\"",
            "pm2 kill",
            "pm2 delete all",
            "tmux kill-server",
            "tmux kill-session -t work",
            "screen -S work -X quit",
        ],
    );
}

#[test]
fn removing_what_others_started_is_refused() {
    expect(
        &project(Path::new("/srv/work/app")),
        Some(Rule::Kill),
        &[
            "docker rm -f postgres",
            "docker rm -f postgres tao-db",
            "docker stop $(docker ps -q)",
            "docker ps -aq | xargs docker rm -f",
            "docker run -d --name \"$(cat name)\" redis; docker kill $(docker ps -q)",
            "docker rm -f db; docker run -d --name db postgres",
            "docker container rm web",
            "docker container prune -f",
            "docker image prune -a",
            "docker builder prune",
            "docker network rm shared",
            "docker rmi node:22",
            "podman rm --all",
            "podman machine reset",
            "docker compose -p shop down",
            "docker compose down --rmi all",
            "kind delete cluster",
            "minikube delete --all",
            "k3d cluster delete dev",
            "colima stop",
        ],
    );
}

#[test]
fn ending_ones_own_is_allowed() {
    expect(
        &project(Path::new("/srv/work/app")),
        None,
        &[
            "npm start & sleep 2; kill $!",
            "kill 4321",
            "kill -1 4321",
            "kill -15 -1234",
            "kill -- -$(cat /tmp/server.pid)",
            "kill %1",
            "kill $(jobs -p)",
            "trap 'kill 0' EXIT",
            "pkill -P $$",
            "kill $(pgrep -P 4321)",
            "kill -0 $(pgrep node)",
            "kill $(cat /tmp/a.pid); pgrep node",
            "kill $(lsof -ti:8080)",
            "fuser -k 8080/tcp",
            "taskkill //F //PID 4321",
            "pkill --help",
            "echo pkill node",
            "docker rm -fv tao-db",
            "docker stop -t 5 tao-db tao-web",
            "docker run -d --name db postgres && npm test; docker rm -f db",
            "trap 'docker stop db' EXIT; docker run -d --name db postgres",
            "id=$(docker run -d redis); docker kill $id",
            "docker build -t app:try . && docker rmi app:try",
            "docker compose -f test.yml down",
            "docker compose -p try up -d; docker compose -p try down",
            "docker run --rm alpine pkill sleep",
            "kind delete cluster --name tao-e2e",
            "tmux new -d -s try 'npm start'; tmux kill-session -t try",
        ],
    );
}

#[test]
fn a_project_clears_the_containers_that_it_names_and_a_check_is_the_users_own() {
    let makefile =
        "db:\n\tdocker rm -f test-db\nall:\n\tdocker rm -f $$(docker ps -q)\nstop:\n\tpkill node\n";
    let repo = Sandbox::new().repo("app", &[("Makefile", makefile)]);
    let scope = &project(&repo.path);
    expect(scope, None, &["make db"]);
    expect(scope, Some(Rule::Kill), &["make all", "make stop"]);
    assert_eq!(guard::judge_check("make db stop", &repo.path), Ok(()));
}
