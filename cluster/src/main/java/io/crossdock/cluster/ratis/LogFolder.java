package io.crossdock.cluster.ratis;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/**
 * Syncs the folder of a Raft log when Ratis has changed a name in it. Ratis syncs its files but never their folder, so
 * a power cut could take back a vote, or lose a new segment with acknowledged entries. Any thread may use it.
 */
final class LogFolder implements Closeable {
    private final Path folder;
    private final Watched vote = new Watched("raft-meta");
    private final Watched segment = new Watched("log_inprogress_*");

    /** Syncs the folders above too, which Ratis may just have made. */
    LogFolder(Path folder) throws IOException {
        this.folder = folder;
        Folders.sync(folder.resolve(".."));
        Folders.sync(folder.resolve("../.."));
        Folders.sync(folder.resolve("../../.."));
    }

    /** Call it before anything that shows a term or a vote leaves the node. */
    void syncVote() throws IOException {
        vote.syncIfReplaced();
    }

    /** Call it before entries count as stored. */
    void syncAll() throws IOException {
        vote.syncIfReplaced();
        segment.syncIfReplaced();
    }

    @Override
    public void close() throws IOException {
        vote.release();
        segment.release();
    }

    /** The one file that matches a pattern, as it was at the last sync. It is kept open, so no other gets its inode. */
    private final class Watched {
        private record Known(Path path, Object inode, FileChannel pin) {}

        private final String pattern;
        private @Nullable Known known;

        Watched(String pattern) {
            this.pattern = pattern;
        }

        synchronized void syncIfReplaced() throws IOException {
            if (known != null && known.inode().equals(inode(known.path()))) {
                return;
            }
            release();
            // The file is noted first, so that one which replaces it during the sync is not missed.
            known = find();
            try {
                Folders.sync(folder);
            } catch (IOException e) {
                release();
                throw e;
            }
        }

        private @Nullable Known find() throws IOException {
            try (DirectoryStream<Path> matches = Files.newDirectoryStream(folder, pattern)) {
                for (Path path : matches) {
                    Object inode = inode(path);
                    if (inode != null) {
                        return new Known(path, inode, FileChannel.open(path));
                    }
                }
                return null;
            } catch (NoSuchFileException renamed) {
                return null;
            }
        }

        private static @Nullable Object inode(Path path) throws IOException {
            try {
                return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
            } catch (NoSuchFileException renamed) {
                return null;
            }
        }

        synchronized void release() throws IOException {
            Known last = known;
            known = null;
            if (last != null) {
                last.pin().close();
            }
        }
    }
}
