"""A network on a team server: PostgreSQL, Redis, S3 and two workers, and Prometheus beside it."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import requests

from tests import services
from tests.events.worlds import add, nightly, quiet
from tests.needs import ROOT, need_program
from tests.services import Service, Visitor, free_port, wait_for


def prometheus(folder, web, token):
    """With the configuration of the manual."""
    config = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/changes.md").read_text(), re.S)[1]
    config = config.replace("https", "http").replace(
        "netsuit.example.com", f"'127.0.0.1:{web.port}'"
    )
    (folder / "prometheus.yml").write_text(f"global: {{scrape_interval: 1s}}\n{config}")
    (folder / "netsuit-token").write_text(token)
    command = [
        need_program("prometheus"),
        f"--web.listen-address=127.0.0.1:{(port := free_port())}",
    ]
    return Service(
        [*command, "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"], folder, port
    )


def test_nights_that_come_and_go_at_once_end_as_one_series_that_prometheus_sees(tmp_path):
    nights = quiet(16, 12)
    add(nights[10:], [3], 30)

    def night(day):
        return {"files": nightly(nights[[day]]).replace("03-01", f"03-{day + 1:02}")}

    with ExitStack() as stack:
        enter = stack.enter_context
        redis, postgres = enter(services.redis(tmp_path)), enter(services.postgres())
        s3 = enter(services.s3(tmp_path))
        settings = {"redis_url": redis.url, "database_url": postgres.url, **s3.variables}
        web = enter(services.web(tmp_path, **settings))
        workers = [enter(services.worker(tmp_path / name, **settings)) for name in "ab"]
        visitor = Visitor(web.link)
        api, network = visitor.api(), f"{web.url}/api/v1/networks/mesh"

        def settled():
            answer = api.get(network).json()
            return answer["state"] != "running" and answer

        def send(day):
            report = api.post(f"{network}/snapshots", files=night(day % 16)).json()["report"]
            if day >= 16:
                # It may have gone already, as its snapshot has been taken.
                assert api.delete(f"{web.url}/api/v1/reports/{report}").status_code in (204, 404)
            assert visitor.get(f"{web.url}/networks/mesh/").status_code == 200

        send(0)
        wait_for(settled, "the first snapshot")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(send, [number * 7 % 32 for number in range(32)]))
        answer = wait_for(settled, "the updates")
        [fault] = answer["faults"]
        assert (answer["state"], answer["snapshots"], fault["snapshot"]) == ("done", 16, 11)
        assert "in 16 of 16" in visitor.get(f"{web.url}/networks/mesh/lookup/?host=h3").text

        with prometheus(tmp_path, web, api.token) as scraper:

            def scraped(query):
                found = requests.get(
                    f"http://127.0.0.1:{scraper.port}/api/v1/query", {"query": query}
                )
                return found.ok and found.json()["data"]["result"]

            wait_for(lambda: scraped('netsuit_fault{network="mesh",hosts="h3"}'), "the fault")
            api.post(f"{network}/events/{fault['id']}/accept").raise_for_status()
            wait_for(lambda: scraped("netsuit_faults == 0"), "its acceptance")

        api.delete(network).raise_for_status()
        wait_for(lambda: not list(s3.bucket.objects.all()), "its files to go", 30)
    assert "Traceback" not in "".join(each.log.read_text() for each in (web, *workers))
