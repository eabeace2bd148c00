package io.crossdock.cluster.ratis;

import static java.util.Objects.requireNonNull;

import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.engine.journal.Workers;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** Measures, syncs, copies and deletes whole folders. */
public final class Folders {
    private static final long IDLE_MILLIS = 60_000;

    private Folders() {}

    /** Waits until a folder's worker threads have finished their queued tasks. */
    public static void awaitIdle(Workers workers) throws IOException {
        for (Executor thread : List.of(workers.writer(), workers.reader(), workers.housekeeper())) {
            Threads.await(CompletableFuture.runAsync(() -> {}, thread), IDLE_MILLIS);
        }
    }

    static long sizeBytes(Path folder) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.mapToLong(path -> path.toFile().length()).sum();
        }
    }

    /** Syncs a file or a folder. */
    public static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
            channel.force(true);
        }
    }

    /** Copies a folder in the place of another. A crash leaves the old one, or none, or all of the new one. */
    public static void replace(Path source, Path target) throws IOException {
        Path draft = target.resolveSibling(target.getFileName() + ".copy");
        delete(draft);
        List<Path> paths;
        try (Stream<Path> all = Files.walk(source)) {
            paths = all.map(source::relativize).toList();
        }
        for (Path path : paths) {
            Files.copy(source.resolve(path), draft.resolve(path));
        }
        for (Path path : paths) {
            sync(draft.resolve(path));
        }
        delete(target);
        Files.move(draft, target);
        sync(requireNonNull(target.toAbsolutePath().getParent()));
    }

    /** Renames the folder first, so that a crash leaves all of it or none of it under its name. */
    public static void delete(Path folder) throws IOException {
        Path doomed = folder.resolveSibling(folder.getFileName() + ".deleted");
        deleteInPlace(doomed);
        if (Files.exists(folder)) {
            Files.move(folder, doomed);
            sync(requireNonNull(folder.toAbsolutePath().getParent()));
            deleteInPlace(doomed);
        }
    }

    private static void deleteInPlace(Path folder) throws IOException {
        if (Files.exists(folder)) {
            try (Stream<Path> all = Files.walk(folder)) {
                for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(path);
                }
            }
        }
    }
}
