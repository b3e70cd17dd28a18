"""The pages' frame rate in headless Chromium, which draws without a GPU."""

import asyncio
import itertools
import shutil

from playwright.async_api import Page, async_playwright

from bench.boards import Board, Plan, Shape
from bench.load import percentile, steady
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.throughput import acknowledge

PLAYERS = 300
ARRAYS_A_SECOND, ARRAY_SIZE = 50, 10
PAGES = {"Spectator page": "b", "Overlay": "overlay"}

FRAME_TIMES = """async (milliseconds) => {
  const frame = () => new Promise(requestAnimationFrame);
  const times = [await frame()];
  while (times.at(-1) - times[0] < milliseconds) times.push(await frame());
  return times;
}"""


async def pages(rig: Rig) -> None:
    """The spectator page and the overlay at 1920×1080, while 500 scores a second reorder 300 players."""
    system = rig.spare("named")
    board = await system.board(Shape(PLAYERS, span=1000, named=True, public=True))
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )
        for name, route in PAGES.items():
            page = await browser.new_page(viewport={"width": 1920, "height": 1080})
            await page.goto(f"{system.server.url}/{route}/{board.name}")
            await page.wait_for_selector("[data-player]")
            gaps = await _frame_gaps(page, board, rig.options.seconds)
            await page.close()
            rig.record(Measure(f"{name} under churn: frames", "/s"), system, 1000 * len(gaps) / sum(gaps))
            rig.record(Measure(f"{name} under churn: frame time, p99", "ms"), system, percentile(gaps, 0.99))
        await browser.close()


async def _frame_gaps(page: Page, board: Board, seconds: float) -> list[float]:
    plan, schedule = Plan(board), steady(ARRAYS_A_SECOND, seconds)
    batches = plan.batches(len(schedule), ARRAY_SIZE, changing=1)
    run, times = await asyncio.gather(
        board.http.open_loop(map(board.array, batches), schedule), page.evaluate(FRAME_TIMES, seconds * 1000)
    )
    await acknowledge(board, batches, run)
    [leader] = (await board.http.call("GET", f"{board.path}/top?limit=1"))["entries"]
    await page.wait_for_selector(f'[data-player="{leader["player"]}"] .rank :text-is("1")')
    return [later - earlier for earlier, later in itertools.pairwise(times)]
