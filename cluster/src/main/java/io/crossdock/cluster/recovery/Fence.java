package io.crossdock.cluster.recovery;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Text;
import io.crossdock.core.broker.storage.DataFolder;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The file that keeps a member's data folder from ever serving in its cluster again. It holds the reason. */
public final class Fence {
    private static final String FILE = "fenced";

    private Fence() {}

    /** Fences a member of a cluster that a recovery has replaced. Returns the text for the operator. */
    public static String superseded(DataFolder folder, String why) throws IOException {
        String text = why + ". To join the new cluster, start this node with an empty data folder.";
        write(folder, text);
        return text;
    }

    static void write(DataFolder folder, String text) throws IOException {
        folder.disk().replace(".", FILE, Unpooled.copiedBuffer(text + "\n", UTF_8));
    }

    /** Throws the reason if the folder is fenced. A fence ends with the membership, so one that outlived it is removed. */
    public static void check(DataFolder folder) throws IOException {
        Path file = folder.root().resolve(FILE);
        if (Files.exists(file) && Files.exists(folder.root().resolve(DataFolder.MEMBERSHIP))) {
            throw new IOException(Text.printable(new String(Files.readAllBytes(file), UTF_8).strip()));
        }
        if (Files.deleteIfExists(file)) {
            folder.disk().syncFolder(".");
        }
    }
}
