"""A plain libtorrent client that finds peers only through its tracker: TORRENT FOLDER LISTEN TRACKER.

It prints "complete" when it has all the bytes, and "scraped SEEDS LEECHERS" after each announce.
"""

import sys

import libtorrent

torrent, folder, listen, tracker = sys.argv[1:]
session = libtorrent.session({
    "listen_interfaces": listen, "alert_mask": libtorrent.alert.category_t.all_categories,
    "enable_dht": False, "enable_lsd": False, "enable_upnp": False, "enable_natpmp": False,
    "enable_outgoing_utp": False, "dht_bootstrap_nodes": "",
}, 0)  # With no plugins, there is no peer exchange.
handle = session.add_torrent(
    {"ti": libtorrent.torrent_info(torrent), "save_path": folder, "trackers": [tracker], "flags": 0})
while True:
    session.wait_for_alert(1000)
    for alert in session.pop_alerts():
        if isinstance(alert, libtorrent.torrent_finished_alert):
            print("complete", flush=True)
        elif isinstance(alert, libtorrent.tracker_reply_alert):
            handle.scrape_tracker()
        elif isinstance(alert, libtorrent.scrape_reply_alert):
            print("scraped", alert.complete, alert.incomplete, flush=True)
        elif isinstance(alert, libtorrent.tracker_error_alert):
            print("error", alert.message(), flush=True)
