import shutil
from urllib.parse import urlsplit

import pytest

from tests.web.served import Served

# This replaces playwright's own list. The address bar's two hidden pages cost more than most tests.
UNWANTED = """
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
    NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch ThirdPartyStoragePartitioning
    SpareRendererForSitePerProcess WebUIOmniboxAimPopup WebUIOmniboxPopup
"""
QUIET = [
    f"--disable-features={','.join(UNWANTED.split())}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def serve():
    """Starts servers, and afterwards makes sure that none logged a token or a traceback."""
    running = []

    def start(project, *args, **env):
        running.append(
            Served(project.root, *(args or ("serve",)), *([] if "--port" in args else ["--port", 0]), **env)
        )
        return running[-1]

    yield start
    for server, log in [(server, server.stop()) for server in running]:
        assert server.token not in log and server.device_token not in log and "Traceback" not in log, log


@pytest.fixture(scope="package")  # playwright keeps an event loop running, which other tests would meet
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        playwright.expect.set_options(timeout=30_000)
        launched = driver.chromium.launch(executable_path=program, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, serve):
    """Opens a server's printed address. Any console error, dialog or request elsewhere fails the test."""
    contexts, faults = [], []

    def open_page(server, path="/", *, tolerated=(), **options):
        def logged(message):
            if message.type in ("error", "warning") and not any(part in message.text for part in tolerated):
                faults.append(message.text)

        def requested(request):
            if urlsplit(request.url).netloc != f"127.0.0.1:{server.port}":
                faults.append(request.url)

        contexts.append(browser.new_context(base_url=server.origin, reduced_motion="reduce", **options))
        contexts[-1].set_default_timeout(30_000)
        contexts[-1].on("request", requested)
        page = contexts[-1].new_page()
        page.on("console", logged)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        assert page.goto(server.url).ok
        if path != "/":
            assert page.goto(path).ok
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
