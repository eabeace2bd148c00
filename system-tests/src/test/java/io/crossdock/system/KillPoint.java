package io.crossdock.system;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a broker is doing when it is killed. A kill can come too late, so what it really hit is read from the files left. */
enum KillPoint {
    CHECKPOINT,
    RECOVERY,
    LOG_COMPACTION,
    ANY_MOMENT,
    JOURNAL_COMPACTION;

    /** Log, partition and first offset, and then a generation, which only compaction adds. */
    private static final Pattern REWRITTEN = Pattern.compile("(\\d+-\\d+-\\d+)-\\d+\\.log");

    /** Whether this file exists only while that work is under way. Recovery removes all such files. */
    private boolean isShownBy(File file) {
        String name = file.getName();
        Matcher rewritten = REWRITTEN.matcher(name);
        return switch (this) {
            case CHECKPOINT -> name.equals("checkpoint.draft");
            case JOURNAL_COMPACTION ->
                name.endsWith(".kept.draft")
                        || (name.endsWith(".kept")
                                && new File(file.getParent(), name.replace(".kept", ".segment")).exists());
            case LOG_COMPACTION ->
                rewritten.matches()
                        && file.getParentFile()
                                        .list((folder, other) -> other.startsWith(rewritten.group(1) + "-")
                                                || other.equals(rewritten.group(1) + ".log"))
                                        .length
                                > 1;
            case RECOVERY, ANY_MOMENT -> false;
        };
    }

    private static List<File> folders(Path data) {
        return Stream.of(data.toFile().listFiles((folder, name) -> name.startsWith("shard-")))
                .flatMap(shard -> Stream.of(shard, new File(shard, "logs")))
                .filter(File::isDirectory)
                .toList();
    }

    boolean isUnfinishedIn(Path data) {
        return folders(data).stream()
                .flatMap(folder -> Stream.of(folder.listFiles()))
                .anyMatch(this::isShownBy);
    }

    /** Kills the broker the moment that it begins this work. */
    void strike(Path data, Program broker) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + Program.PATIENCE.toNanos();
        try (WatchService watcher = data.getFileSystem().newWatchService()) {
            for (File folder : folders(data)) {
                folder.toPath().register(watcher, ENTRY_CREATE);
            }
            WatchKey key;
            while ((key = watcher.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) != null) {
                Path folder = (Path) key.watchable();
                if (key.pollEvents().stream()
                        .map(event -> new File(folder.toFile(), String.valueOf(event.context())))
                        .anyMatch(file -> isShownBy(file) && file.exists())) {
                    broker.kill();
                    return;
                }
                key.reset();
            }
        }
        throw new AssertionError("the broker never began " + this);
    }

    /** Whether a broker that is starting has one of a shard's journal files open. */
    static boolean isReplaying(ProcessHandle broker, int shard) {
        File[] open = new File("/proc/" + broker.pid() + "/fd").listFiles();
        for (File link : open == null ? new File[0] : open) {
            try {
                Path file = Files.readSymbolicLink(link.toPath());
                if (file.toString().endsWith(".segment") && file.getParent().endsWith("shard-" + shard)) {
                    return true;
                }
            } catch (IOException closedMeanwhile) {
                // The next may be the one.
            }
        }
        return false;
    }
}
