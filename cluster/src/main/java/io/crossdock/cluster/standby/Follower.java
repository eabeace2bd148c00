package io.crossdock.cluster.standby;

import io.crossdock.api.Client;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Tls;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.server.SiteRole;
import io.crossdock.core.broker.server.Sites;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.SiteTerm;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a node that has {@code standby.of}, on a thread of its own. It first decides whether the node is the primary after all.
 * If not, it copies the primary's files, and then fetches and applies one cut after another, until it is promoted.
 */
final class Follower implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
    private static final long RETRY_MILLIS = 250;
    private static final long SWITCH_MILLIS = 60_000;
    private static final long STOP_MILLIS = 60_000;

    private record Promotion(boolean force, CompletableFuture<String> done) {}

    /** The primary no longer has the journal from where the copy ends. */
    private static final class Gone extends IOException {
        private static final long serialVersionUID = 1;
    }

    private final NodeResources resources;
    private final Tls tls;
    private final List<Endpoint> primaries;
    private final Sites.Starter starter;
    private final StandbyFolder folder;
    private final Spool spool;
    private final long startedMillis = System.currentTimeMillis();
    private final BlockingQueue<Promotion> promotions = new LinkedBlockingQueue<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private volatile @Nullable SiteConnection connection;
    private volatile boolean stopping;
    private volatile boolean following = true;
    private volatile String activity = "connecting";
    private volatile String problem = "";
    private volatile long lagMessages;
    private @Nullable Replicas replicas;
    private boolean needsCopy;
    private long primaryTerm;
    private int turn;

    Follower(NodeResources resources, Tls tls, Sites.Starter starter) throws IOException {
        this.resources = resources;
        this.tls = tls;
        this.starter = starter;
        primaries = resources.settings().get(StandbySettings.OF).stream()
                .map(Endpoint::parse)
                .toList();
        folder = new StandbyFolder(resources.folder());
        spool = new Spool(resources.folder().root());
    }

    void start() {
        resources.role().showLag(() -> new SiteRole.Lag(lagSeconds(), lagMessages));
        resources.waitToServe(() -> "it is a standby, and serves no client until it is promoted");
        Threads.start("standby", () -> {
            try {
                live();
            } catch (IOException | RuntimeException e) {
                LOG.debug("The standby has failed", e);
                resources.fail(
                        e instanceof StartupFailure
                                ? String.valueOf(e.getMessage())
                                : "This standby cannot go on: " + e.getMessage());
            } finally {
                ended.complete(null);
                refusePromotions();
            }
        });
    }

    /** False once it serves as the primary. */
    boolean isFollowing() {
        return following;
    }

    /** Whether its folder can never again serve as the primary that it was. */
    boolean isStandby() {
        return following && folder.isStandby();
    }

    private double lagSeconds() {
        long asOfMillis = folder.state().asOfMillis();
        return Math.max(0, System.currentTimeMillis() - (asOfMillis == 0 ? startedMillis : asOfMillis)) / 1e3;
    }

    Map<String, Object> status() {
        Map<String, Object> status = new LinkedHashMap<>(Map.of("role", "standby"));
        status.put("state", activity);
        if (!folder.state().history().isEmpty()) {
            status.put("asOf", Instant.ofEpochMilli(folder.state().asOfMillis()).toString());
            status.put("lagSeconds", lagSeconds());
            status.put("lagMessages", lagMessages);
        }
        if (!problem.isEmpty()) {
            status.put("problem", problem);
        }
        return status;
    }

    /** Blocks until it serves, and returns a notice for the operator. */
    String promote(boolean force) throws IOException {
        Promotion promotion = new Promotion(force, new CompletableFuture<>());
        promotions.add(promotion);
        if (ended.isDone()) {
            refusePromotions();
        }
        // The primary may be silent, or a long copy may be under way.
        if (force) {
            hangUp();
        }
        return Threads.await(promotion.done(), Long.MAX_VALUE);
    }

    private void refusePromotions() {
        for (Promotion late = promotions.poll(); late != null; late = promotions.poll()) {
            late.done().completeExceptionally(Refusal.conflict("this node is no standby any more"));
        }
    }

    private void live() throws IOException {
        if (!folder.isStandby() && isPrimary()) {
            serve();
            return;
        } else if (stopping) {
            return;
        }
        if (!folder.isStandby()) {
            folder.reached(0);
        }
        LOG.info("This node is a standby of {}", primaries);
        try {
            while (!stopping && folder.state().phase() != StandbyFolder.Phase.PROMOTING) {
                Promotion promotion = awaitPromotion(
                        follow()
                                ? resources
                                        .settings()
                                        .get(StandbySettings.INTERVAL)
                                        .toMillis()
                                : RETRY_MILLIS);
                if (promotion != null && promote(promotion)) {
                    return;
                }
            }
            if (!stopping) {
                finishPromotion();
            }
        } finally {
            disconnect();
            closeReplicas();
        }
    }

    private @Nullable Promotion awaitPromotion(long millis) {
        try {
            Promotion promotion = null;
            for (long left = millis; promotion == null && left > 0 && !stopping; left -= RETRY_MILLIS) {
                promotion = promotions.poll(Math.min(left, RETRY_MILLIS), TimeUnit.MILLISECONDS);
            }
            return promotion;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            stopping = true;
            return null;
        }
    }

    /**
     * A folder with a broker's own data is given up only for a later term of the same broker. One that was promoted serves
     * unless it hears of such a term; any other waits until the other site answers.
     */
    private boolean isPrimary() throws IOException {
        if (!folder.hasData()) {
            return false;
        }
        SiteTerm own = Replicas.storedTerm(resources);
        boolean promoted = own.term() > 0 && !own.isSuperseded();
        while (!stopping) {
            try {
                Identity other = describe();
                boolean same = other.salt() == resources.folder().format().salt();
                if (!promoted && !(same && (other.term() > own.term() || own.isSuperseded()))) {
                    throw new StartupFailure("Cannot be a standby: this folder holds data, and "
                            + (same ? "the other site has not been promoted" : "the other site is another broker")
                            + "; use an empty folder, or take standby.of away");
                }
                return promoted && !(same && other.term() > own.term());
            } catch (IOException e) {
                failed(e);
                if (promoted && turn >= primaries.size()) {
                    return true;
                }
            }
            Promotion early = awaitPromotion(RETRY_MILLIS);
            if (early != null) {
                early.done()
                        .completeExceptionally(Refusal.conflict(
                                "this folder holds a primary's own data; start it without standby.of"));
            }
        }
        return false;
    }

    private SiteConnection connection() throws IOException {
        SiteConnection open = connection;
        if (open == null) {
            open = SiteConnection.dial(primaries.get(turn++ % primaries.size()), tls);
            connection = open;
        }
        return open;
    }

    private void hangUp() {
        Optional.ofNullable(connection).ifPresent(SiteConnection::close);
    }

    private void disconnect() {
        hangUp();
        connection = null;
    }

    private Identity describe() throws IOException {
        return Identity.read(connection().ask(SiteConnection.Verb.DESCRIBE, out -> {}));
    }

    private void failed(Exception cause) {
        String why = Text.printable(String.valueOf(cause.getMessage()));
        if (problem.isEmpty() && !stopping) {
            LOG.warn("The standby is held up, and will keep trying: {}", why);
        }
        problem = why;
        activity = "retrying";
        disconnect();
    }

    /** Takes the copy to the primary's present. Returns false if it could not. */
    private boolean follow() {
        try {
            folder.finishReplacing();
            Identity primary = describe();
            primaryTerm = primary.term();
            if (folder.hasData()
                    && primary.salt() != resources.folder().format().salt()) {
                throw new IOException(
                        "the primary is another broker than the one whose data this folder holds; to follow it, empty the folder");
            } else if (folder.hasData() && primary.term() < ownTerm()) {
                throw new IOException("the primary is from before a promotion that this copy knows of");
            } else if (needsCopy || !primary.history().equals(folder.state().history())) {
                copy();
            }
            fetchCut();
            if (!problem.isEmpty()) {
                LOG.info("The standby follows again");
            }
            problem = "";
            activity = "following";
            return true;
        } catch (Gone gone) {
            LOG.info("The primary no longer has the journal from where this copy ends, so its files are copied");
            needsCopy = true;
            return false;
        } catch (IOException | Refusal e) {
            failed(e);
            return false;
        }
    }

    private long ownTerm() {
        try {
            return (replicas != null ? replicas.term() : Replicas.storedTerm(resources)).term();
        } catch (IOException damaged) {
            return 0;
        }
    }

    private void copy() throws IOException {
        activity = "copying";
        closeReplicas();
        String history = folder.state().history();
        Map<String, Long> held = folder.reusable();
        long askedMillis = System.currentTimeMillis();
        SiteConnection primary = connection();
        ByteBuf listing = primary.ask(SiteConnection.Verb.COPY, out -> {
            Binary.writeText(out, history);
            Feed.writeSizes(out, held);
        });
        String next = Identity.read(listing).history();
        Map<String, Long> sizes = Feed.readSizes(listing);
        byte[] format = Binary.readBytes(listing);
        folder.replace(
                next,
                askedMillis,
                Stream.concat(sizes.keySet().stream(), Stream.of(Backup.FORMAT)).toList(),
                (path, out) -> {
                    Long sizeBytes = sizes.get(path);
                    if (sizeBytes == null) {
                        out.write(format);
                    } else if (next.equals(history) && sizeBytes.equals(held.get(path))) {
                        Files.copy(resources.folder().root().resolve(path), out);
                    } else {
                        for (long left = sizeBytes; left > 0; ) {
                            ByteBuf chunk = primary.receive();
                            left -= chunk.readableBytes();
                            chunk.readBytes(out, chunk.readableBytes());
                        }
                    }
                });
        needsCopy = false;
        LOG.info("Copied the primary's files: {} bytes", sizes.values().stream().reduce(0L, Long::sum));
    }

    /** Opens the copy, and finishes any cut that is on the disk. Files that cannot be opened are copied anew. */
    private Replicas replicas() throws IOException {
        Replicas open = replicas;
        try {
            if (open == null) {
                open = new Replicas(resources);
                replicas = open;
                open.recover();
            }
            open.apply(spool);
            return open;
        } catch (IOException | RuntimeException e) {
            needsCopy |= !resources.storage().space().isLow();
            closeReplicas();
            throw new IOException("this copy cannot be used: " + e.getMessage(), e);
        }
    }

    private void closeReplicas() throws IOException {
        Replicas open = replicas;
        replicas = null;
        if (open != null) {
            open.close();
        }
    }

    private void fetchCut() throws IOException {
        List<Long> positions = replicas().positions();
        long askedMillis = System.currentTimeMillis();
        lagMessages = connection()
                .ask(SiteConnection.Verb.CUT, out -> {
                    Binary.writeText(out, folder.state().history());
                    Binary.writeAll(out, positions, out::writeLong);
                })
                .readLong();
        ByteBuf first = nextShipment();
        if (first != null) {
            spool.fill(first, this::nextShipment);
            replicas();
        }
        folder.reached(askedMillis);
    }

    private @Nullable ByteBuf nextShipment() throws IOException {
        ByteBuf frame = connection().receive();
        if (frame.getInt(0) == Feed.GONE) {
            throw new Gone();
        }
        return frame.getInt(0) == Feed.END ? null : frame;
    }

    /** Returns whether the node now serves. */
    private boolean promote(Promotion promotion) throws IOException {
        try {
            if (!promotion.force() && !succeedsWithin(3L * SiteConnection.HANDSHAKE_MILLIS, this::follow)) {
                throw new IOException("the primary does not hand over: " + problem
                        + ". With --force the copy serves as it is, without what it lacks.");
            }
            folder.finishReplacing();
            if (folder.state().history().isEmpty()) {
                throw new IOException("it has no copy of the primary yet");
            }
            long term = Math.max(replicas().term().term(), primaryTerm) + 1;
            if (!promotion.force()) {
                takeLastCut(term);
            }
            folder.beginPromotion(term, promotion.force());
        } catch (IOException e) {
            promotion.done().completeExceptionally(Refusal.conflict(String.valueOf(e.getMessage())));
            return false;
        }
        String asOf = Instant.ofEpochMilli(folder.state().asOfMillis()).toString();
        try {
            finishPromotion();
        } catch (IOException | RuntimeException e) {
            promotion.done().completeExceptionally(e);
            throw e;
        }
        promotion
                .done()
                .complete(
                        promotion.force()
                                ? "it serves, with all that the primary had acknowledged before " + asOf
                                : "it serves, with all that the primary had acknowledged; the primary has stopped serving");
        return true;
    }

    /** It gives way to a forced promotion. */
    private boolean succeedsWithin(long millis, BooleanSupplier attempt) {
        long deadlineMillis = Threads.nowMillis() + millis;
        while (!attempt.getAsBoolean()) {
            if (stopping
                    || Threads.nowMillis() > deadlineMillis
                    || promotions.stream().anyMatch(Promotion::force)) {
                return false;
            }
            Threads.pause(RETRY_MILLIS);
        }
        return true;
    }

    /** Once the primary may have yielded nobody serves, so a passing failure, such as an election there, must not end the switch. */
    private void takeLastCut(long term) throws IOException {
        if (!succeedsWithin(SWITCH_MILLIS, () -> askToYield(term)) || !succeedsWithin(SWITCH_MILLIS, this::follow)) {
            throw new IOException(
                    problem + "; the primary may have stopped serving, so promote again, with --force if it is gone");
        }
    }

    private boolean askToYield(long term) {
        try {
            connection()
                    .ask(
                            SiteConnection.Verb.YIELD,
                            out -> out.writeLong(resources.folder().format().salt())
                                    .writeLong(term));
            return true;
        } catch (IOException e) {
            failed(e);
            return false;
        }
    }

    private void finishPromotion() throws IOException {
        StandbyFolder.State state = folder.state();
        long term = Long.parseLong(state.detail());
        SiteTerm old = replicas().term();
        if (old.term() < term) {
            replicas()
                    .store(new SiteTerm(
                            term,
                            0,
                            old.forced() + (state.lossy() ? 1 : 0),
                            state.lossy() ? resources.settings().get(StandbySettings.OF) : List.of()));
        }
        closeReplicas();
        folder.endPromotion();
        Audit.record(
                "standby-promoted",
                "",
                new Client("standby", "", "local"),
                "term " + term + (state.lossy() ? ", by force" : ""));
        serve();
    }

    private void serve() throws IOException {
        disconnect();
        resources.role().showLag(null);
        starter.start();
        following = false;
    }

    @Override
    public void close() throws IOException {
        stopping = true;
        hangUp();
        Threads.await(ended, STOP_MILLIS);
    }
}
