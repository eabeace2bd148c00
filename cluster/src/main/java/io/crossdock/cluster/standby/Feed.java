package io.crossdock.cluster.standby;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.server.SiteRole;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.Journals;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Shipment;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.slf4j.LoggerFactory;

/** A primary's answers to its standby. Each connection has its own thread, which blocks. */
final class Feed {
    /** In place of a journal's number, these end the answer to a cut. */
    static final int END = -1;

    static final int GONE = -2;

    private static final int CHUNK_BYTES = 1 << 20;
    private static final long KEEP_MILLIS = 10_000;
    private static final long STAND_DOWN_MILLIS = 45_000;
    private static final long POLL_MILLIS = 20;

    private final NodeResources resources;
    private final SiteRole role;
    private volatile long askedMillis;

    Feed(NodeResources resources) {
        this.resources = resources;
        role = resources.role();
    }

    Identity identity() {
        return new Identity(
                resources.folder().format().salt(),
                role.journals().history(),
                role.term().term());
    }

    Map<String, Object> status() {
        Map<String, Object> status = new LinkedHashMap<>();
        status.put("role", role.term().isSuperseded() ? "superseded" : "primary");
        status.put("term", role.term().term());
        if (askedMillis != 0) {
            status.put("standbyLastSeen", Instant.ofEpochMilli(askedMillis).toString());
        }
        return status;
    }

    /** The answer is the number of messages that the standby lacks, then shipments behind their journals' numbers, and then an end. */
    void cut(SiteConnection standby, ByteBuf request) throws IOException {
        Journals journals = role.journals();
        String history = Binary.readText(request);
        List<Long> from = Binary.readList(request, request::readLong);
        if (!history.equals(journals.history())) {
            throw Refusal.conflict("the primary's data has been replaced");
        }
        askedMillis = System.currentTimeMillis();
        Journals.Cut cut = journals.cut(from);
        if (IntStream.range(0, from.size())
                .anyMatch(journal -> from.get(journal) > Journals.at(cut.positions(), journal))) {
            throw Refusal.conflict(
                    "the primary is behind this copy; if it has lost data for good, promote the standby, or empty its data folder");
        }
        role.standbyCalled(false, cut.messages());
        standby.send(out -> out.writeLong(cut.messages()));
        Keeper keeper = new Keeper(journals, from);
        for (int journal = 0; journal < cut.positions().size(); journal++) {
            long to = cut.positions().get(journal);
            for (long position = Journals.at(from, journal); position < to; keeper.renew()) {
                ByteBuf shipment = journals.read(journal, position, to);
                if (!shipment.isReadable()) {
                    standby.send(out -> out.writeInt(GONE));
                    return;
                }
                standby.send(Unpooled.wrappedBuffer(Unpooled.copyInt(journal), shipment));
                position = Shipment.endPosition(shipment);
            }
        }
        standby.send(out -> out.writeInt(END));
    }

    /** The answer lists the files, and then has those that the standby lacks. It names the files of logs that it has, with their sizes. */
    void copy(SiteConnection standby, ByteBuf request) throws IOException {
        Journals journals = role.journals();
        String history = Binary.readText(request);
        Map<String, Long> held = readSizes(request);
        askedMillis = System.currentTimeMillis();
        role.standbyCalled(true, 0);
        journals.keep(List.of());
        Keeper keeper = new Keeper(journals, List.of());
        Loop first = resources.loops().get(0);
        try (Backup.Snapshot snapshot = Blocking.on(first, () -> role.snapshot(first))) {
            // A cut syncs the journals, so that no power cut takes back what the files hold.
            journals.cut(List.of());
            Map<String, Long> sizes = snapshot.sizes();
            byte[] format = Files.readAllBytes(resources.folder().root().resolve(Backup.FORMAT));
            standby.send(out -> {
                identity().write(out);
                writeSizes(out, sizes);
                Binary.writeBytes(out, format);
            });
            for (Map.Entry<String, Long> file : sizes.entrySet()) {
                boolean lacks =
                        !history.equals(journals.history()) || !file.getValue().equals(held.get(file.getKey()));
                for (long done = 0; lacks && done < file.getValue(); done += CHUNK_BYTES, keeper.renew()) {
                    ByteBuf chunk = Unpooled.buffer();
                    snapshot.copy(
                            file.getKey(),
                            done,
                            Math.min(CHUNK_BYTES, file.getValue() - done),
                            new ByteBufOutputStream(chunk));
                    standby.send(chunk);
                }
            }
        }
    }

    static void writeSizes(ByteBuf out, Map<String, Long> sizes) {
        Binary.writeAll(out, sizes.entrySet(), file -> Binary.writeText(out.writeLong(file.getValue()), file.getKey()));
    }

    static Map<String, Long> readSizes(ByteBuf in) {
        Map<String, Long> sizes = new LinkedHashMap<>();
        Binary.repeat(in, () -> {
            long sizeBytes = in.readLong();
            sizes.put(Binary.readText(in), sizeBytes);
        });
        return sizes;
    }

    /** Stops serving for good, in favour of a later term. It returns once no node can acknowledge anything more. */
    void standDown(long term) throws IOException {
        if (term <= role.term().term()) {
            throw Refusal.conflict(
                    "this site was promoted later, in term " + role.term().term());
        }
        role.change(old -> old.yieldedTo(term));
        for (long deadlineMillis = Threads.nowMillis() + STAND_DOWN_MILLIS;
                !role.journals().hasStoodDown();
                Threads.pause(POLL_MILLIS)) {
            if (Threads.nowMillis() > deadlineMillis) {
                throw new IOException("a node of the primary has yet to stop serving");
            }
        }
    }

    /** Keeps the journals during a long answer. A failure is passed over, since the answer may still come out whole. */
    private static final class Keeper {
        private final Journals journals;
        private final List<Long> positions;
        private long keptMillis = Threads.nowMillis();

        Keeper(Journals journals, List<Long> positions) {
            this.journals = journals;
            this.positions = positions;
        }

        void renew() {
            if (Threads.nowMillis() - keptMillis >= KEEP_MILLIS) {
                keptMillis = Threads.nowMillis();
                try {
                    journals.keep(positions);
                } catch (IOException | Refusal e) {
                    LoggerFactory.getLogger(Feed.class).debug("Cannot keep the journals: {}", e.getMessage());
                }
            }
        }
    }
}
