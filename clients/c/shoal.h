/* Shoal's C API: install, update and start games from a launcher or from inside the game.
 *
 *   shoal_game_options options = {sizeof options, "games/reef", "https://cdn.example.com/reef", kTitleFile};
 *   shoal_engine_create(NULL, &engine, &error);
 *   shoal_game_open(engine, &options, &game, &error);
 *   shoal_update(game, NULL, &job, &error);
 *   ... each frame: shoal_job_progress(job, &progress), until progress.state is SHOAL_JOB_DONE ...
 *   shoal_engine_destroy(engine);
 *
 * Conventions
 * - Handles are opaque. An engine owns its games and jobs, and destroying it frees them. Engines
 *   share nothing.
 * - A call that can fail returns a shoal_code and fills `error`, which may be NULL. A failure sets the handle
 *   that it would have made to NULL. No call throws, prints or handles a signal.
 * - Text and paths are UTF-8 and end with NUL. A list of strings ends with NULL. Shoal copies all that it is
 *   given before the call returns, and never gives a NULL string.
 * - A struct that starts with `size` may grow in later versions: zero it and set `size` to its sizeof. Zero
 *   or NULL is each field's default, and NULL options are all defaults. Flags are int32_t, and 0 is false.
 * - Any thread may make any call, except on a handle that is being freed. Calls return at once unless they
 *   say that they block; the work is done by jobs, on the engine's threads.
 * - Callbacks run on any thread, several at once, until their engine is destroyed. They must not throw or
 *   unwind, and may call Shoal only where they say so. They may run inside a call of the host's, or while one
 *   waits for them, so they must not take a lock that the host holds while it calls Shoal.
 * - After a failure, cancel or crash, a folder is wholly the old release or wholly the new one, and the same
 *   job continues from what was downloaded.
 */
#ifndef SHOAL_H
#define SHOAL_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C */
#include <stdint.h>

#define SHOAL_VERSION_MAJOR 0
#define SHOAL_VERSION_MINOR 1
#define SHOAL_VERSION_PATCH 0
#define SHOAL_VERSION_NUMBER (SHOAL_VERSION_MAJOR * 10000 + SHOAL_VERSION_MINOR * 100 + SHOAL_VERSION_PATCH)

/* Define SHOAL_STATIC to link the static library on Windows. The CMake target does so. */
#ifdef _WIN32
#define SHOAL_CALL __cdecl
#if defined(SHOAL_STATIC)
#define SHOAL_API
#elif defined(SHOAL_BUILDING)
#define SHOAL_API __declspec(dllexport)
#else
#define SHOAL_API __declspec(dllimport)
#endif
#else
#define SHOAL_CALL
#define SHOAL_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shoal_engine shoal_engine;
typedef struct shoal_game shoal_game;
typedef struct shoal_job shoal_job;

#define SHOAL_FOREVER UINT32_MAX
#define SHOAL_UNLIMITED UINT64_MAX

/* ---- Errors. The numbers never change, and are the command line's exit codes. */

typedef int32_t shoal_code;
enum {
  SHOAL_OK = 0,
  SHOAL_ERROR_INTERNAL = 1,    /* a bug, or no memory or thread to spare */
  SHOAL_ERROR_USAGE = 2,       /* a bad argument, or a call that makes no sense now */
  SHOAL_ERROR_UNTRUSTED = 3,   /* signature, replay or expiry */
  SHOAL_ERROR_UNAVAILABLE = 4, /* no source could supply the data */
  SHOAL_ERROR_DISK = 5,        /* space or permission */
  SHOAL_ERROR_DAMAGED = 6,
  SHOAL_ERROR_BUSY = 7,       /* another updater, or a running game */
  SHOAL_ERROR_NO_RELEASE = 8, /* none is installed, on offer, fitting or allowed */
  SHOAL_ERROR_WAITING = 9,    /* for the player's consent, or for a sealed release's key */
  SHOAL_PENDING = 100,        /* not a failure: the work goes on */
  SHOAL_ERROR_CANCELLED = 130
};

typedef struct shoal_error {
  shoal_code code;
  char message[1020]; /* one line that names the cause and the next step; empty after a success */
} shoal_error;

/* A few fixed words for a code, and the library's SHOAL_VERSION_NUMBER. */
SHOAL_API const char* SHOAL_CALL shoal_code_text(shoal_code code);
SHOAL_API uint32_t SHOAL_CALL shoal_version(void);

/* What this build has, as a sum. */
enum { SHOAL_FEATURE_HTTP = 1, SHOAL_FEATURE_PEERS = 2 };
SHOAL_API uint32_t SHOAL_CALL shoal_features(void);

/* ---- The engine: one queue, one set of limits and one peer port for any number of games. */

typedef struct shoal_engine_options shoal_engine_options; /* see "Setting up an engine" */

/* Starts no thread and opens no socket until there is work. */
SHOAL_API shoal_code SHOAL_CALL shoal_engine_create(const shoal_engine_options* options,
                                                    shoal_engine** engine, shoal_error* error);
/* Cancels all jobs, and blocks until its threads have ended. No callback runs afterwards. NULL is ignored. */
SHOAL_API void SHOAL_CALL shoal_engine_destroy(shoal_engine* engine);

/* ---- A game: a folder, and where its releases come from. */

typedef struct shoal_signing shoal_signing; /* see "Signing requests" */
typedef struct shoal_request shoal_request;
typedef shoal_code(SHOAL_CALL* shoal_sign_function)(void* user, const shoal_request* request,
                                                    int32_t rejected, shoal_signing* signing);

/* Bytes of a read-only file that equal a file of the release, such as a stored entry of an APK. */
typedef struct shoal_base_file {
  const char* path; /* in the release */
  const char* file;
  uint64_t offset;
  uint64_t length;
} shoal_base_file;

/* What to save where a patch costs more time than it saves. By default, bytes on a metered link. */
enum { SHOAL_PREFER_AUTOMATIC = 0, SHOAL_PREFER_BYTES = 1, SHOAL_PREFER_TIME = 2 };

/* Fields marked * are remembered by the install; NULL keeps what it has. */
typedef struct shoal_game_options {
  uint32_t size;
  const char* folder;    /* required; it need not exist, and a later chdir does not move it */
  const char* source;    /* * an http(s) URL or a repository folder; by default, the title file's URLs */
  const char* trust;     /* required: the text of the title file or public key; it outranks the disk */
  const char* channel;   /* * "stable" at first */
  const char* host;      /* * what releases must fit, such as "app=1.4.2,unity=2021.3.15f1" */
  const char* groups;    /* for a first install, such as "default,hd,lang=fr"; see shoal_change_groups() */
  const char* device_id; /* * decides its place in rollouts; by default, a random one */
  const char* const* mirrors; /* * more URLs or folders of the repository */
  const char* const*
      bases; /* * read-only folders, zip files or "FILE.apk!FOLDER" whose files are not copied */
  const shoal_base_file* base_files; /* the same, for a host that lists its base itself */
  uint32_t base_file_count;
  const char* const* reuse;   /* folders that may hold some of the data */
  const char* const* headers; /* "Name: value", sent only to the source's own server */
  shoal_sign_function sign;   /* called for each request to the source and to `mirrors` */
  void* sign_user;
  uint64_t retain_limit; /* on the bytes kept for rollbacks; 0 means no limit */
  int32_t prefer;
} shoal_game_options;

/* Checks the options, and touches no file. */
SHOAL_API shoal_code SHOAL_CALL shoal_game_open(shoal_engine* engine, const shoal_game_options* options,
                                                shoal_game** game, shoal_error* error);
/* Cancels its jobs, blocks until they have ended, and stops playing. The jobs' handles stay valid. */
SHOAL_API void SHOAL_CALL shoal_game_close(shoal_game* game);
/* Tells whose an event is. Ids are never 0, and an engine never repeats one. */
SHOAL_API uint64_t SHOAL_CALL shoal_game_id(const shoal_game* game);
/* Lets later jobs open a sealed release that its channel has not unlocked. `key` is a release key's text. */
SHOAL_API shoal_code SHOAL_CALL shoal_add_release_key(shoal_game* game, const char* key, shoal_error* error);

/* ---- Starting jobs.
 *
 * Each of these gives a job that the host releases; with `job` NULL, only events tell of it. The return code
 * covers only the arguments. Jobs that take options run one at a time, in the order of the engine's queue;
 * the others, and dry runs, do not wait for the queue. */

typedef struct shoal_job_options {
  uint32_t size;
  int32_t stage_only;      /* download now; a later update or shoal_commit_staged() commits, even offline */
  int32_t dry_run;         /* report the download and the disk space needed, and change nothing */
  int32_t required_only;   /* leave the other groups to a later job */
  int32_t discard_changes; /* overwrite changed and foreign files rather than move them aside */
  int32_t first;           /* go to the front of the queue */
} shoal_job_options;

/* Installs the channel's newest release, or moves to it unless pinned. While this game is being played, a new
 * release is only staged. Then it preloads a sealed release, unless the link is metered, and ends with
 * SHOAL_ERROR_WAITING if there is no other. Gives a report. */
SHOAL_API shoal_code SHOAL_CALL shoal_update(shoal_game* game, const shoal_job_options* options,
                                             shoal_job** job, shoal_error* error);
/* Asks the channel, and downloads no content. Gives a status. Before a first install, use a dry run. */
SHOAL_API shoal_code SHOAL_CALL shoal_check(shoal_game* game, shoal_job** job, shoal_error* error);
/* Gives a status, with no network. Its version is empty if nothing is installed. */
SHOAL_API shoal_code SHOAL_CALL shoal_read_status(shoal_game* game, shoal_job** job, shoal_error* error);
/* Hashes every file, with no network. Gives the damage, and ends with SHOAL_ERROR_DAMAGED if there is any. */
SHOAL_API shoal_code SHOAL_CALL shoal_verify(shoal_game* game, const shoal_job_options* options,
                                             shoal_job** job, shoal_error* error);
/* Hashes every file and restores what differs. This and the next four give a report. */
SHOAL_API shoal_code SHOAL_CALL shoal_repair(shoal_game* game, const shoal_job_options* options,
                                             shoal_job** job, shoal_error* error);
/* Goes back to the previous release, with no network, and pins it. */
SHOAL_API shoal_code SHOAL_CALL shoal_rollback(shoal_game* game, const shoal_job_options* options,
                                               shoal_job** job, shoal_error* error);
/* Installs or moves to `version`, and stays there until shoal_unpin(). */
SHOAL_API shoal_code SHOAL_CALL shoal_pin(shoal_game* game, const char* version,
                                          const shoal_job_options* options, shoal_job** job,
                                          shoal_error* error);
/* Adds and drops groups by name or tag, such as "hd,lang=fr"; either may be NULL. It works during play. */
SHOAL_API shoal_code SHOAL_CALL shoal_change_groups(shoal_game* game, const char* add, const char* drop,
                                                    const shoal_job_options* options, shoal_job** job,
                                                    shoal_error* error);
/* Removes what Shoal wrote. Saves, mods and changed files stay. */
SHOAL_API shoal_code SHOAL_CALL shoal_uninstall(shoal_game* game, const shoal_job_options* options,
                                                shoal_job** job, shoal_error* error);
/* Lets the next update follow the channel again. Gives a report, whose `changed` tells if there was a pin. */
SHOAL_API shoal_code SHOAL_CALL shoal_unpin(shoal_game* game, const shoal_job_options* options,
                                            shoal_job** job, shoal_error* error);

/* ---- Watching and steering a job. Changes take effect within 100 ms, but a commit is always finished. */

enum {
  SHOAL_JOB_QUEUED = 0,
  SHOAL_JOB_RUNNING = 1,
  SHOAL_JOB_PAUSED = 2,
  SHOAL_JOB_AWAITS_CONSENT = 3, /* the link is metered, and the download is over the limit */
  SHOAL_JOB_AWAITS_WIFI = 4,    /* the link is metered, and only optional groups are left */
  SHOAL_JOB_DONE = 5
};

enum {
  SHOAL_PHASE_IDLE = 0,
  SHOAL_PHASE_CHECKING = 1,
  SHOAL_PHASE_COPYING = 2,
  SHOAL_PHASE_PATCHING = 3,
  SHOAL_PHASE_DOWNLOADING = 4,
  SHOAL_PHASE_COMMITTING = 5
};

typedef struct shoal_progress {
  uint32_t size;
  int32_t state;
  int32_t phase;
  shoal_code code; /* SHOAL_PENDING until it is done */
  uint64_t done;   /* bytes of this phase */
  uint64_t total;
  uint64_t awaited_size; /* of the download that awaits consent */
  int32_t position;      /* in the queue, from 0; -1 if it is not in the queue */
  int32_t playable;      /* SHOAL_EVENT_PLAYABLE has been raised */
} shoal_progress;

SHOAL_API void SHOAL_CALL shoal_job_progress(shoal_job* job, shoal_progress* progress);
/* Blocks until the job is done, and returns how it ended, or SHOAL_PENDING once the time is up. */
SHOAL_API shoal_code SHOAL_CALL shoal_job_wait(shoal_job* job, uint32_t milliseconds, shoal_error* error);
/* Frees the handle and its results. The job itself goes on. NULL is ignored. */
SHOAL_API void SHOAL_CALL shoal_job_release(shoal_job* job);
SHOAL_API uint64_t SHOAL_CALL shoal_job_id(const shoal_job* job);

/* A paused or waiting job keeps its place, and lets those behind it run. */
SHOAL_API void SHOAL_CALL shoal_job_pause(shoal_job* job);
SHOAL_API void SHOAL_CALL shoal_job_resume(shoal_job* job);
SHOAL_API void SHOAL_CALL shoal_job_cancel(shoal_job* job);
/* Moves it to this place in the queue, or to the end. A running job that is overtaken goes on later. */
SHOAL_API void SHOAL_CALL shoal_job_move(shoal_job* job, uint32_t position);
/* Lets it use the metered link for what it is waiting for. */
SHOAL_API void SHOAL_CALL shoal_job_consent(shoal_job* job);

/* ---- Results. They belong to the job, and are NULL until it is done or if it gives none of that kind. */

typedef struct shoal_pair {
  const char* key;
  const char* value;
} shoal_pair;

typedef struct shoal_report {
  const char* version;         /* that the folder was made equal to, or would be */
  const char* from_version;    /* empty for a first install */
  const char* offered_version; /* by the channel, when it was last seen */
  int32_t channel_checked;
  int32_t pinned;
  int32_t changed;  /* files changed, or would */
  int32_t staged;   /* a commit is still to come */
  int32_t complete; /* 0 if chosen groups have files still to come */
  uint32_t displaced_count;
  const shoal_pair* displaced; /* each path, and where it was moved to */
  uint64_t files_written;
  uint64_t bytes_from_origin;
  uint64_t bytes_from_node;
  uint64_t bytes_from_peers;
  uint64_t bytes_reused;
  uint64_t requests;
  uint64_t download_planned;
  uint64_t disk_needed;
  uint64_t disk_free;
  const char* locked_version; /* a sealed release that this device gets once it has the key */
  int32_t preloaded;          /* all that it needs of that release is on this disk */
} shoal_report;

enum {
  SHOAL_VERDICT_CURRENT = 0,
  SHOAL_VERDICT_UPDATE_AVAILABLE = 1,
  SHOAL_VERDICT_UPDATE_REQUIRED = 2, /* the installed release may not start, and an update cures that */
  SHOAL_VERDICT_APP_TOO_OLD = 3      /* a release that it should get needs a newer host */
};

typedef struct shoal_group {
  const char* name;
  const char* tags; /* with commas between */
  int32_t chosen;
  int32_t required;
  uint64_t files;
  uint64_t bytes;
  uint64_t files_held;
  uint64_t bytes_held;
} shoal_group;

typedef struct shoal_status {
  const char* title;
  const char* source; /* without any token */
  const char* channel;
  const char* device_id;
  const char* version;
  const char* previous_version;
  const char* staged_version;
  const char* offered_version;
  const char* reason; /* why it is not startable, or else why the app is too old */
  int32_t verdict;
  int32_t startable;
  int32_t pinned;
  int32_t confirmed;
  uint32_t failures; /* of the installed release, while it is unconfirmed */
  uint32_t quarantined_count;
  uint32_t meta_count;
  uint32_t offered_meta_count;
  uint32_t group_count;
  uint32_t displaced_files;       /* all that lie in .shoal/displaced */
  const char* const* quarantined; /* versions */
  const shoal_pair* meta;         /* the installed release's signed values */
  const shoal_pair* offered_meta; /* the offered one's; only from shoal_check() */
  const shoal_group* groups;
  uint64_t files;
  uint64_t bytes;
  uint64_t displaced_bytes;
  const char* locked_version; /* these two as in a report */
  int32_t preloaded;
} shoal_status;

typedef struct shoal_damage {
  const char* version;
  const char* const* missing;
  const char* const* changed;
  uint32_t missing_count;
  uint32_t changed_count;
  uint64_t files;
  uint64_t bytes;
} shoal_damage;

/* What happened to the folder under a running game. */
typedef struct shoal_reload {
  const char* from_version;
  const char* version;              /* now being played; differs if the release changed */
  const char* const* changed_paths; /* added, changed, repaired or removed */
  const shoal_pair* meta;           /* the signed values of `version` */
  uint32_t changed_count;
  uint32_t meta_count;
  int32_t fell_back; /* and `from_version` is quarantined */
} shoal_reload;

/* Where a file's checked bytes are: all of `path`, unless they lie inside a base's archive. */
typedef struct shoal_file {
  uint64_t offset;
  uint64_t length;
  char path[4096];
} shoal_file;

SHOAL_API const shoal_report* SHOAL_CALL shoal_job_report(shoal_job* job);
SHOAL_API const shoal_status* SHOAL_CALL shoal_job_status(shoal_job* job);
SHOAL_API const shoal_damage* SHOAL_CALL shoal_job_damage(shoal_job* job);
SHOAL_API const shoal_reload* SHOAL_CALL shoal_job_reload(shoal_job* job);
SHOAL_API const shoal_file* SHOAL_CALL shoal_job_file(shoal_job* job);

/* ---- Playing: a lease on one release, checked files, and the way back from a bad update. */

typedef struct shoal_play_options {
  uint32_t size;
  int32_t hash_everything;     /* before it is first handed out, rather than only `critical` files */
  int32_t check_critical;      /* hash all critical files now, for a program that will not resolve them */
  int32_t share_with_children; /* programs that this process starts from now on hold the lease too */
  int32_t not_a_start;         /* for a tool or an editor, whose crash says nothing about the release */
} shoal_play_options;

/* Checks the installed release against the game's trust and host versions, with no network, and holds it.
 * Starts that crashed count as failures, so it may fall back at once. Gives a reload. */
SHOAL_API shoal_code SHOAL_CALL shoal_play(shoal_game* game, const shoal_play_options* options,
                                           shoal_job** job, shoal_error* error);
/* Maps a path of the release to a checked local file, which holds until the release changes. If the file must
 * first be hashed, repaired or downloaded, it returns SHOAL_PENDING and a job that gives the file, ahead of
 * the queue; with `job` NULL it blocks instead. */
SHOAL_API shoal_code SHOAL_CALL shoal_resolve(shoal_game* game, const char* path, shoal_file* file,
                                              shoal_job** job, shoal_error* error);
/* Says that the release works, so that later ones fall back to it. Blocks for one small write to the disk.
 * Returns SHOAL_ERROR_BUSY while a job is changing the release. */
SHOAL_API shoal_code SHOAL_CALL shoal_confirm(shoal_game* game, shoal_error* error);
/* Counts a failure, which blocks for one small write, so the game may quit at once. The job repairs `path`,
 * or with NULL all files. After the third failure of an unconfirmed release the job, or else the next start,
 * goes back to the last confirmed one, with no network. Gives a reload. */
SHOAL_API shoal_code SHOAL_CALL shoal_report_failure(shoal_game* game, const char* path, shoal_job** job,
                                                     shoal_error* error);
/* Switches the running game to the staged release, if there is one, with no network. Gives a reload. */
SHOAL_API shoal_code SHOAL_CALL shoal_commit_staged(shoal_game* game, shoal_job** job, shoal_error* error);
/* Ends the lease, and the start as one that did not crash. Blocks until this section's jobs are cancelled. */
SHOAL_API void SHOAL_CALL shoal_stop_playing(shoal_game* game);

/* ---- Events. */

enum {
  SHOAL_EVENT_DONE = 1,           /* the job ended with `code` and `message` */
  SHOAL_EVENT_PLAYABLE = 2,       /* the required groups are there; the job may go on with the others */
  SHOAL_EVENT_AWAITS_CONSENT = 3, /* for `count` bytes */
  SHOAL_EVENT_AWAITS_WIFI = 4,
  SHOAL_EVENT_STAGED = 5,    /* a release is ready to commit; `message` is its version */
  SHOAL_EVENT_RELOAD = 6,    /* files changed under the running game */
  SHOAL_EVENT_FELL_BACK = 7, /* the same, because the release failed */
  SHOAL_EVENT_DROPPED = 8    /* the `count` oldest events were lost; the jobs still tell all */
};

/* What it points to lasts until the engine's next shoal_poll_event(). Ignore a type that you do not know. */
typedef struct shoal_event {
  uint32_t size;
  int32_t type;
  uint64_t game_id;
  uint64_t job_id;
  uint64_t count;
  const char* message;
  const shoal_reload* reload; /* for RELOAD and FELL_BACK */
  shoal_code code;
} shoal_event;

/* Takes the oldest event. Returns 0 if there is none. */
SHOAL_API int32_t SHOAL_CALL shoal_poll_event(shoal_engine* engine, shoal_event* event);

/* ---- Limits, the link, and the app's life. Changes take effect within 100 ms. */

typedef struct shoal_limits {
  uint32_t size;
  uint32_t threads;       /* at once, besides those of peers and health reports; at least 4 */
  uint64_t memory;        /* bytes of buffers, for all jobs together; at least 32 MiB */
  uint64_t download_rate; /* bytes a second, for all games together */
  uint64_t upload_rate;
  uint64_t metered_size; /* the most that a job downloads on a metered link without consent; 0 is nothing */
} shoal_limits;

/* Replaces all limits. But for `metered_size`, 0 means no limit. */
SHOAL_API shoal_code SHOAL_CALL shoal_set_limits(shoal_engine* engine, const shoal_limits* limits,
                                                 shoal_error* error);
/* On a metered link only required groups download, big jobs await consent, and nothing is uploaded. Waiting
 * jobs go on by themselves once it is not. */
SHOAL_API void SHOAL_CALL shoal_set_metered(shoal_engine* engine, int32_t metered);
/* For when the app goes to the background, where being ended is no crash. Blocks until no job runs and no
 * connection is open. Jobs keep their places, and go on after shoal_resume(). */
SHOAL_API void SHOAL_CALL shoal_suspend(shoal_engine* engine);
SHOAL_API void SHOAL_CALL shoal_resume(shoal_engine* engine);

/* ---- Peers. */

enum { SHOAL_PEERS_LAN = 0, SHOAL_PEERS_INTERNET = 1 };

typedef struct shoal_peer_options {
  uint32_t size;
  int32_t reach;
  const char* listen;            /* "host:port"; by default, every interface and a free port */
  const char* const* trackers;   /* besides the channels' */
  const char* const* lan_ranges; /* more subnets of the LAN, such as "10.1.0.0/16" */
  const char* ledger_folder;     /* where uploads are counted; required with the next */
  uint64_t upload_per_month;     /* bytes; 0 means no limit */
  uint32_t linger_seconds;       /* to go on sharing a game after each download */
  int32_t map_ports;             /* ask the router to open the port; only for the internet */
} shoal_peer_options;

typedef struct shoal_peer_status {
  uint32_t size;
  uint32_t games_shared;
  uint64_t bytes_uploaded;
  char address[64]; /* "host:port", or empty while it shares nothing */
} shoal_peer_status;

/* Serves peers from the installed game for this long, which may be SHOAL_FOREVER; 0 stops it. */
SHOAL_API shoal_code SHOAL_CALL shoal_seed(shoal_game* game, uint32_t seconds, shoal_error* error);
SHOAL_API void SHOAL_CALL shoal_read_peer_status(shoal_engine* engine, shoal_peer_status* status);

/* ---- Health reports, which name no player or device. docs/fleet-health.md lists all that they hold. */

typedef struct shoal_health_options {
  uint32_t size;
  const char* tracker;  /* required: its URL */
  const char* platform; /* such as "win64" */
  const char* network;  /* its kind, such as "wifi" */
} shoal_health_options;

/* Reports how the jobs of all games go from now on, on one more thread. NULL, as at first, sends nothing.
 * Call it again when the network changes. Leaving a tracker blocks for up to 300 ms, for reports still
 * queued. */
SHOAL_API shoal_code SHOAL_CALL shoal_set_health_reports(shoal_engine* engine,
                                                         const shoal_health_options* options,
                                                         shoal_error* error);

/* ---- Signing requests.
 *
 * A game's `sign` function sees each request before it is sent, and may give it another URL and more headers.
 * `rejected` says, once, that the server refused the last ones, so a token is due for renewal. It returns
 * SHOAL_OK; or SHOAL_PENDING, to be asked again in a few milliseconds; or any other code, which fails the
 * job. */

struct shoal_request {
  uint64_t id; /* 0 while it is being signed */
  const char* url;
  const char* const* headers; /* "Name: value" */
  const uint8_t* body;        /* NULL for a GET; else it is a POST */
  uint32_t header_count;
  uint32_t body_size;
};

/* Only from within the `sign` function. A malformed value fails the job. */
SHOAL_API void SHOAL_CALL shoal_signing_set_url(shoal_signing* signing, const char* url);
SHOAL_API void SHOAL_CALL shoal_signing_add_header(shoal_signing* signing, const char* header);

/* ---- The host's own HTTP.
 *
 * Both functions must return at once, and may just note the request for the frame loop. What `request` points
 * to lasts only for the call. The host answers with the three calls below, in order, from any thread or from
 * within `start`. It follows no redirect, retries nothing, and needs no timeout. No answer may cross with
 * shoal_engine_destroy(): call shoal_suspend(), which cancels every request, and then stop answering. */

typedef struct shoal_http_functions {
  uint32_t size;
  void* user;
  void(SHOAL_CALL* start)(void* user, shoal_engine* engine, const shoal_request* request);
  void(SHOAL_CALL* cancel)(void* user, uint64_t id); /* optional; it may cross with the request's end */
} shoal_http_functions;

enum {
  SHOAL_HTTP_STOP = 0, /* the request is no longer wanted; later calls for it are ignored */
  SHOAL_HTTP_GO_ON = 1
};

enum {
  SHOAL_HTTP_COMPLETE = 0,    /* whatever its status */
  SHOAL_HTTP_UNREACHABLE = 1, /* no such host, or nothing listens */
  SHOAL_HTTP_BROKEN = 2,
  SHOAL_HTTP_REFUSED = 3 /* an untrusted certificate, say; trying again will not help */
};

/* `headers` holds the reply's "Name: value" lines, with LF or CRLF between. A body is passed on decoded. */
SHOAL_API int32_t SHOAL_CALL shoal_http_head(shoal_engine* engine, uint64_t id, int32_t status,
                                             const char* headers);
SHOAL_API int32_t SHOAL_CALL shoal_http_body(shoal_engine* engine, uint64_t id, const uint8_t* bytes,
                                             uint32_t count);
/* `reason` may be NULL, and is shown to the player. */
SHOAL_API void SHOAL_CALL shoal_http_end(shoal_engine* engine, uint64_t id, int32_t end, const char* reason);

/* ---- The host's own files.
 *
 * Each function may block, and returns one of these. Paths have '/' between names. */

enum {
  SHOAL_IO_OK = 0,
  SHOAL_IO_MISSING = 1,
  SHOAL_IO_TAKEN = 2, /* the name exists, the folder is not empty, or another holds the lock */
  SHOAL_IO_FULL = 3,
  SHOAL_IO_FAILED = 4
};

enum { SHOAL_TYPE_FILE = 1, SHOAL_TYPE_FOLDER = 2, SHOAL_TYPE_OTHER = 3 };

enum {
  SHOAL_OPEN_READ = 0,
  SHOAL_OPEN_WRITE = 1,     /* an existing file, for reading too */
  SHOAL_OPEN_CREATE = 2,    /* the same, and makes it if it is missing; never truncates */
  SHOAL_OPEN_CREATE_NEW = 3 /* the same, and fails if the name is taken */
};

/* What a new file is for, which a disk without permissions ignores. */
enum { SHOAL_USE_PLAIN = 0, SHOAL_USE_PROGRAM = 1, SHOAL_USE_SECRET = 2 };

typedef struct shoal_file_info {
  uint64_t length;
  int64_t modified_ns; /* on any clock; where it is always 0, only hashing finds changes */
  int32_t type;
} shoal_file_info;

typedef void(SHOAL_CALL* shoal_name_function)(void* list, const char* name);

typedef struct shoal_file_functions {
  uint32_t size;
  int32_t ignores_case; /* so that "A" and "a" are one name */
  void* user;
  int32_t(SHOAL_CALL* info)(void* user, const char* path, shoal_file_info* info);
  int32_t(SHOAL_CALL* open)(void* user, const char* path, int32_t mode, int32_t use, void** file);
  void(SHOAL_CALL* close)(void* user, void* file);
  /* Several threads use one file at once. A read is short only at the end, and a write may start past it. */
  int32_t(SHOAL_CALL* read)(void* user, void* file, uint64_t offset, uint8_t* to, uint64_t count,
                            uint64_t* got);
  int32_t(SHOAL_CALL* write)(void* user, void* file, uint64_t offset, const uint8_t* from, uint64_t count);
  int32_t(SHOAL_CALL* resize)(void* user, void* file, uint64_t length);
  int32_t(SHOAL_CALL* file_info)(void* user, void* file, shoal_file_info* info);
  int32_t(SHOAL_CALL* list)(void* user, const char* folder, shoal_name_function add, void* list);
  int32_t(SHOAL_CALL* make_folder)(void* user, const char* path);
  /* Of a file or folder. Atomic, across a power loss too, and replaces a file at `to`. */
  int32_t(SHOAL_CALL* rename)(void* user, const char* from, const char* to);
  int32_t(SHOAL_CALL* remove)(void* user, const char* path); /* a file or an empty folder */
  /* Makes durable the bytes of each file and the names in each folder, and skips paths that are gone. */
  int32_t(SHOAL_CALL* sync)(void* user, const char* const* paths, uint32_t count);
  int32_t(SHOAL_CALL* free_space)(void* user, const char* folder, uint64_t* bytes);
  /* Optional; without them, locks hold only within this engine. The path is a folder, or a file that exists.
   */
  int32_t(SHOAL_CALL* try_lock)(void* user, const char* path, int32_t exclusive, void** lock);
  void(SHOAL_CALL* unlock)(void* user, void* lock);
} shoal_file_functions;

/* ---- The host's own threads. */

typedef void(SHOAL_CALL* shoal_thread_entry)(void* argument);

typedef struct shoal_thread_functions {
  uint32_t size;
  void* user;
  /* Runs entry(argument) on a new thread with at least 512 KiB of stack. Returns 0, or else it failed. */
  int32_t(SHOAL_CALL* start)(void* user, shoal_thread_entry entry, void* argument, void** thread);
  /* Waits for the thread to end, and frees it. Called once for each. */
  void(SHOAL_CALL* join)(void* user, void* thread);
} shoal_thread_functions;

/* ---- Setting up an engine. */

enum { SHOAL_LOG_STEP = 0, SHOAL_LOG_WARNING = 1 };

struct shoal_engine_options {
  uint32_t size;
  uint32_t event_capacity; /* 1024 by default */
  void* user;              /* for the next two */
  void(SHOAL_CALL* log)(void* user, int32_t level, uint64_t game_id, const char* line);
  void(SHOAL_CALL* wake)(void* user); /* an event is waiting; for a host with no frame loop */
  const shoal_limits* limits;
  const shoal_peer_options* peers; /* NULL keeps peers off. They cannot use the host's HTTP or threads */
  const char* node;                /* a LAN cache node's URL, "auto" to look for one, or "off" */
  const char* ca_file;             /* certificates to trust in place of the system's */
  const shoal_http_functions* http;
  const shoal_file_functions* files; /* the chunk index then lives in memory */
  const shoal_thread_functions* threads;
  uint32_t stall_timeout_ms; /* of silence before a request is tried again; 15000 by default */
};

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
