package io.crossdock.cluster.ratis;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppenderBase;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.util.Timestamp;

/**
 * Sends a leader's log to one follower, on a thread that Ratis gives it. Ratis's plain appender waits for each reply,
 * so a group would commit once in a round trip; this one keeps several requests in flight. It begins by probing, with
 * one at a time, and goes back to that after a failure or a mismatch. Replies come in the order of their requests.
 */
final class PipelinedAppender extends LogAppenderBase {
    static final int MAX_REQUESTS = 32;
    private static final long MAX_BYTES = 4 << 20;
    private static final long RETRY_MILLIS = 50;

    /** {@code fromIndex} is the follower's next index before the request. */
    private record Sent(
            long fromIndex,
            boolean hasEntries,
            int sizeBytes,
            Timestamp at,
            CompletableFuture<AppendEntriesReplyProto> reply) {}

    private final Function<AppendEntriesRequestProto, CompletableFuture<AppendEntriesReplyProto>> sender;
    private final long commitDelayMillis;
    private final ArrayDeque<Sent> inFlight = new ArrayDeque<>();

    /** Ratis's own signal is lost if it comes just before the wait. */
    private final Semaphore wakeUps = new Semaphore(0);

    private final AtomicBoolean heartbeatWanted = new AtomicBoolean();
    private final AtomicLong nextCallId = new AtomicLong();
    private volatile long firstCallAfterTrigger;
    private long inFlightBytes;
    private long toldCommitIndex = RaftLog.INVALID_LOG_INDEX;
    private Timestamp lastSentAt = Timestamp.currentTime();
    private boolean probing = true;

    /** {@code commitDelayMillis} is how long the news of a commit may wait for an entry to ride with. */
    PipelinedAppender(
            RaftServer.Division server,
            LeaderState state,
            FollowerInfo follower,
            long commitDelayMillis,
            Function<AppendEntriesRequestProto, CompletableFuture<AppendEntriesReplyProto>> sender) {
        super(server, state, follower);
        this.commitDelayMillis = commitDelayMillis;
        this.sender = sender;
    }

    @Override
    public void run() throws InterruptedException, IOException {
        while (isRunning()) {
            wakeUps.drainPermits();
            while (!inFlight.isEmpty() && inFlight.element().reply().isDone()) {
                take(inFlight.remove());
            }
            long waitMillis = step();
            if (waitMillis > 0 && !wakeUps.tryAcquire(waitMillis, TimeUnit.MILLISECONDS)) {
                getLeaderState().checkHealth(getFollower());
            }
        }
    }

    /** Sends what is due, if anything. Returns how long to wait for an event. */
    private long step() throws InterruptedException, IOException {
        SnapshotInfo marker = shouldInstallSnapshot();
        if (marker != null && inFlight.isEmpty()) {
            install(marker);
            return 0;
        } else if (marker != null || inFlight.size() >= MAX_REQUESTS) {
            return RETRY_MILLIS;
        }
        boolean withEntries = hasAppendEntries() && (probing ? inFlight.isEmpty() : inFlightBytes < MAX_BYTES);
        long waitMillis = getHeartbeatWaitTimeMs();
        if (Math.min(getRaftLog().getLastCommittedIndex(), getFollower().getNextIndex() - 1) > toldCommitIndex
                && !probing) {
            waitMillis = Math.min(waitMillis, commitDelayMillis - lastSentAt.elapsedTimeMs());
        }
        if (heartbeatWanted.getAndSet(false) || withEntries || waitMillis <= 0) {
            send(withEntries);
            return 0;
        }
        return waitMillis;
    }

    private void send(boolean withEntries) throws IOException {
        FollowerInfo follower = getFollower();
        long callId = nextCallId.getAndIncrement();
        AppendEntriesRequestProto request = newAppendEntriesRequest(callId, !withEntries);
        request = request == null ? newAppendEntriesRequest(callId, true) : request;
        long fromIndex = follower.getNextIndex();
        int entries = request.getEntriesCount();
        follower.increaseNextIndex(fromIndex + entries);
        follower.updateLastRpcSendTime(entries == 0);
        toldCommitIndex = request.getLeaderCommit();
        lastSentAt = Timestamp.currentTime();
        CompletableFuture<AppendEntriesReplyProto> reply = sender.apply(request);
        inFlight.add(new Sent(fromIndex, entries > 0, request.getSerializedSize(), lastSentAt, reply));
        inFlightBytes += request.getSerializedSize();
        reply.whenComplete((answer, failure) -> notifyLogAppender());
    }

    private void take(Sent sent) throws InterruptedException {
        FollowerInfo follower = getFollower();
        inFlightBytes -= sent.sizeBytes();
        if (sent.reply().isCompletedExceptionally()) {
            probeFrom(sent.fromIndex());
            Thread.sleep(RETRY_MILLIS);
            return;
        }
        AppendEntriesReplyProto reply = sent.reply().join();
        follower.updateLastRpcResponseTime();
        follower.updateLastRespondedAppendEntriesSendTime(sent.at());
        switch (reply.getResult()) {
            case SUCCESS -> {
                probing = false;
                getLeaderState().onFollowerCommitIndex(follower, reply.getFollowerCommit());
                // After lost replies the follower may refuse entries that it has committed, and a heartbeat then shows
                // them.
                long matchIndex = sent.hasEntries()
                        ? reply.getMatchIndex()
                        : Math.min(reply.getFollowerCommit(), sent.fromIndex() - 1);
                if (follower.updateMatchIndex(matchIndex)) {
                    getLeaderState().onFollowerSuccessAppendEntries(follower);
                }
            }
            case INCONSISTENCY ->
                probeFrom(getNextIndexForInconsistency(
                        sent.hasEntries() ? sent.fromIndex() : RaftLog.INVALID_LOG_INDEX, reply.getNextIndex()));
            default -> {
                probeFrom(sent.fromIndex());
                onFollowerTerm(reply.getTerm());
            }
        }
        getLeaderState().onAppendEntriesReply(this, reply);
    }

    /** The requests after a failed one build on it, so their replies say nothing new. */
    private void probeFrom(long index) {
        inFlight.clear();
        inFlightBytes = 0;
        probing = true;
        getFollower().setNextIndex(index);
    }

    /** A snapshot is only a small marker, so it is sent without pipelining. */
    private void install(SnapshotInfo marker) throws InterruptedException, InterruptedIOException {
        FollowerInfo follower = getFollower();
        try {
            for (InstallSnapshotRequestProto request :
                    newInstallSnapshotRequests(UUID.randomUUID().toString(), marker)) {
                follower.updateLastRpcSendTime(false);
                InstallSnapshotReplyProto reply = getServerRpc().installSnapshot(request);
                follower.updateLastRpcResponseTime();
                switch (reply.getResult()) {
                    case NOT_LEADER -> onFollowerTerm(reply.getTerm());
                    case SUCCESS, SNAPSHOT_UNAVAILABLE, ALREADY_INSTALLED, SNAPSHOT_EXPIRED ->
                        follower.setAttemptedToInstallSnapshot();
                    default -> {}
                }
                if (!reply.getServerReply().getSuccess()) {
                    throw new IOException("it answered " + reply.getResult());
                }
            }
            follower.setSnapshotIndex(marker.getIndex());
            probing = true;
        } catch (InterruptedIOException stop) {
            throw stop;
        } catch (IOException | RuntimeException e) {
            LOG.debug("{} cannot install its marker: {}", this, e.toString());
            Thread.sleep(RETRY_MILLIS);
        }
    }

    @Override
    public void notifyLogAppender() {
        wakeUps.release();
    }

    @Override
    public void triggerHeartbeat() {
        firstCallAfterTrigger = nextCallId.get();
        heartbeatWanted.set(true);
        notifyLogAppender();
    }

    /** Ratis asks right after it has triggered a heartbeat, to learn from which call on a reply proves the leadership. */
    @Override
    public long getCallId() {
        return firstCallAfterTrigger;
    }

    @Override
    public Comparator<Long> getCallIdComparator() {
        return Comparator.naturalOrder();
    }
}
