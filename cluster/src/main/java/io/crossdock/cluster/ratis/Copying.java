package io.crossdock.cluster.ratis;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Types;
import io.crossdock.cluster.transport.PeerConnection;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Transport;
import io.crossdock.core.engine.journal.FrozenFiles;
import io.crossdock.core.engine.journal.OpenFile;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies a replica's files from one node to another: a request, a listing, and then each file in chunks. The receiver answers each chunk with an empty frame once it is written. */
public final class Copying {
    public static final Codec CODEC = Codec.of(new Types()
            .add(20, Wanted.class, in -> new Wanted(in.get(), in.get()), Wanted::group, Wanted::index)
            .add(21, Listing.class, in -> new Listing(in.get(), in.get()), Listing::index, Listing::files));
    private static final Logger LOG = LoggerFactory.getLogger(Copying.class);
    private static final int CHUNK_BYTES = 1 << 20;
    private static final int CHUNKS_IN_FLIGHT = 4;

    /** Asks for a replica that has applied at least this index. */
    public record Wanted(int group, long index) {}

    /** Sizes by path within the group's folder, in the order of sending. */
    public record Listing(long index, Map<String, Long> files) {}

    private Copying() {}

    static PeerConnection.Listener serve(Transport transport, PeerConnection connection, List<Group<?>> groups) {
        Conversation conversation = new Conversation(transport, connection);
        Threads.start("cluster-copy", () -> {
            try (conversation) {
                give(conversation, groups);
            } catch (IOException | Refusal e) {
                LOG.debug("Cannot give a copy: {}", e.toString());
            }
        });
        return conversation;
    }

    private static void give(Conversation connection, List<Group<?>> groups) throws IOException {
        Wanted wanted = CODEC.decode(connection.receive(), Wanted.class);
        if (wanted.group() >= groups.size() || groups.get(wanted.group()).appliedIndex() < wanted.index()) {
            return;
        }
        Group<?> group = groups.get(wanted.group());
        try (FrozenFiles frozen = group.copy.freeze()) {
            Map<String, Long> sizes = new LinkedHashMap<>();
            frozen.files()
                    .forEach(
                            file -> sizes.put(file.path().substring(group.name().length() + 1), file.sizeBytes()));
            connection.send(Unpooled.wrappedBuffer(
                    CODEC.encode(new Listing(frozen.stamp().index(), sizes))));
            int unanswered = 0;
            for (OpenFile file : frozen.files()) {
                for (long done = 0; done < file.sizeBytes(); done += CHUNK_BYTES) {
                    connection.send(file.file().read(done, (int) Math.min(CHUNK_BYTES, file.sizeBytes() - done)));
                    if (++unanswered == CHUNKS_IN_FLIGHT) {
                        connection.receive();
                        unanswered--;
                    }
                }
            }
            // Closing before the other node has everything could lose the end. It closes first, which ends this wait.
            for (; unanswered >= 0; unanswered--) {
                connection.receive();
            }
        }
    }

    /** The files are synced when it returns. */
    static Listing fetch(Transport transport, int node, Wanted wanted, Path draft) throws IOException {
        try (Conversation connection = Conversation.dial(transport, node)) {
            connection.send(Unpooled.wrappedBuffer(CODEC.encode(wanted)));
            Listing listing = CODEC.decode(connection.receive(), Listing.class);
            Folders.delete(draft);
            Set<Path> folders = new HashSet<>(Set.of(Files.createDirectories(draft)));
            for (Map.Entry<String, Long> file : listing.files().entrySet()) {
                Path path = draft.resolve(file.getKey()).normalize();
                if (!path.startsWith(draft.normalize())) {
                    throw new IOException("node " + node + " named a file outside the folder");
                }
                folders.add(Files.createDirectories(requireNonNull(path.getParent())));
                receive(connection, path, file.getValue());
            }
            for (Path folder : folders) {
                Folders.sync(folder);
            }
            return listing;
        }
    }

    private static void receive(Conversation connection, Path path, long sizeBytes) throws IOException {
        try (OutputStream out = Files.newOutputStream(path)) {
            for (long done = 0; done < sizeBytes; done += CHUNK_BYTES) {
                out.write(connection.receive());
                connection.send(Unpooled.EMPTY_BUFFER);
            }
        }
        if (Files.size(path) != sizeBytes) {
            throw new IOException(path + " arrived cut short");
        }
        Folders.sync(path);
    }
}
