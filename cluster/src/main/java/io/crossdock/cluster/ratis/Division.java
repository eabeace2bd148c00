package io.crossdock.cluster.ratis;

import io.crossdock.cluster.transport.Threads;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.proto.RaftProtos.TermIndexProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.SnapshotManagementRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.rpc.CallId;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.RaftServerAsynchronousProtocol;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One group in this node's Ratis server. Any thread may use it. A method that waits for an answer blocks. */
public final class Division {
    private static final Logger LOG = LoggerFactory.getLogger(Division.class);

    private static final long ADMIN_MILLIS = 30_000;

    final RaftGroupId id;
    private final RaftServer server;
    private final Executor confirmer = Threads.single("raft-confirmer");
    private final ClientId client = ClientId.randomId();
    volatile boolean listens;

    private volatile RaftServer.@Nullable Division open;
    private volatile CompletableFuture<?> changing = CompletableFuture.completedFuture(null);

    Division(RaftServer server, int number) {
        this.server = server;
        this.id = idOf(number);
    }

    static RaftGroupId idOf(int number) {
        return RaftGroupId.valueOf(new UUID(0, number + 1L));
    }

    static RaftPeerId peer(int node) {
        return RaftPeerId.valueOf(String.valueOf(node));
    }

    private static List<RaftPeer> peers(Collection<Integer> nodes, RaftPeerRole role) {
        return nodes.stream()
                .map(node -> RaftPeer.newBuilder()
                        .setId(peer(node))
                        .setStartupRole(role)
                        .build())
                .toList();
    }

    /** With no first voters, the replica waits for the group's leader to add it. */
    void open(List<Integer> firstVoters, boolean format) throws IOException {
        // Ratis would have a follower that its group does not name run for election, and then close it.
        List<RaftPeer> first = listens
                ? peers(List.of(Integer.valueOf(server.getId().toString())), RaftPeerRole.LISTENER)
                : peers(firstVoters, RaftPeerRole.FOLLOWER);
        GroupManagementRequest add = GroupManagementRequest.newAdd(
                client, server.getId(), CallId.getAndIncrement(), RaftGroup.valueOf(id, first), format);
        Threads.await(server.groupManagementAsync(add), Long.MAX_VALUE);
        RaftServer.Division opened = server.getDivision(id);
        open = opened;
        SnapshotInfo marker = opened.getStateMachine().getLatestSnapshot();
        if (opened.getRaftLog().getStartIndex() > (marker == null ? 0 : marker.getIndex() + 1)) {
            throw new IOException("the beginning of its Raft log is missing");
        }
    }

    void close() throws IOException {
        if (open != null) {
            open = null;
            server.groupManagement(GroupManagementRequest.newRemove(
                    client, server.getId(), CallId.getAndIncrement(), id, false, false));
        }
    }

    public boolean isOpen() {
        return open != null;
    }

    /** Ratis closes a group whose log fails, or whose leader has removed this node. */
    boolean hasDied() {
        return read(division -> !division.getInfo().isAlive(), false);
    }

    /** The term in which this node leads, or -1. */
    public long leadingTerm() {
        return read(
                division ->
                        division.getInfo().isLeaderReady() ? division.getInfo().getCurrentTerm() : -1,
                -1L);
    }

    /** The leader's node id, or zero if none is known. */
    public int leader() {
        return read(
                division -> Optional.ofNullable(division.getInfo().getLeaderId())
                        .map(peer -> Integer.valueOf(peer.toString()))
                        .orElse(0),
                0);
    }

    public Set<Integer> voters() {
        return members(RaftPeerRole.FOLLOWER);
    }

    public Set<Integer> listeners() {
        return members(RaftPeerRole.LISTENER);
    }

    private Set<Integer> members(RaftPeerRole role) {
        return read(
                division -> division.getRaftConf().getAllPeers(role).stream()
                        .map(peer -> Integer.valueOf(peer.getId().toString()))
                        .collect(Collectors.toCollection(TreeSet::new)),
                Set.<Integer>of());
    }

    /** Whether its voters are committed, and no change of voters or of leader is under way. */
    public boolean isSteady() {
        return changing.isDone()
                && read(
                        division -> {
                            RaftConfiguration voters = division.getRaftConf();
                            return voters.getPreviousPeers().isEmpty()
                                    && voters.getLogEntryIndex()
                                            <= division.getRaftLog().getLastCommittedIndex();
                        },
                        false);
    }

    /** The last index that is synced to the Raft log. */
    long lastIndex() {
        return read(
                division -> Math.max(
                        division.getRaftLog().getFlushIndex(),
                        division.getRaftLog().getSnapshotIndex()),
                -1L);
    }

    private <T> T read(Function<RaftServer.Division, T> question, T whenClosed) {
        RaftServer.Division division = open;
        return division == null ? whenClosed : question.apply(division);
    }

    /**
     * Returns whether Ratis took the entry into its log, without waiting for the commit. It takes or refuses an entry
     * within the call, and one that it took fails only when the term ends.
     */
    boolean append(ByteString entry) {
        return submit(RaftClientRequest.writeRequestType(), entry).getNow(true);
    }

    /** Whether a majority still followed this node after the call began. It does not block, and answers on any thread. */
    public Future<Boolean> confirmLead() {
        Promise<Boolean> confirmed = Promise.promise();
        confirmer.execute(() ->
                submit(RaftClientRequest.readRequestType(), ByteString.EMPTY).whenComplete(confirmed::complete));
        return confirmed.future();
    }

    /** Starts an election as if the leader had handed over to this node. It does not block. */
    void runForElection(int leader) {
        StartLeaderElectionRequestProto request = StartLeaderElectionRequestProto.newBuilder()
                .setServerRequest(RaftRpcRequestProto.newBuilder()
                        .setRequestorId(peer(leader).toByteString())
                        .setReplyId(server.getId().toByteString())
                        .setRaftGroupId(RaftGroupIdProto.newBuilder().setId(id.toByteString())))
                .setLeaderLastEntry(TermIndexProto.newBuilder()
                        .setTerm(read(division -> division.getInfo().getCurrentTerm(), 0L)))
                .build();
        confirmer.execute(() -> {
            try {
                server.startLeaderElection(request);
            } catch (IOException e) {
                LOG.debug("Cannot start an election in {}: {}", id, e.toString());
            }
        });
    }

    /** It calls the group itself, since Ratis's server would hand the request to another thread and wait for that. */
    private CompletableFuture<Boolean> submit(RaftClientRequest.Type type, ByteString content) {
        RaftClientRequest request = RaftClientRequest.newBuilder()
                .setClientId(client)
                .setServerId(server.getId())
                .setGroupId(id)
                .setCallId(CallId.getAndIncrement())
                .setMessage(() -> content)
                .setType(type)
                .build();
        try {
            return leadingTerm() < 0
                    ? CompletableFuture.completedFuture(false)
                    : ((RaftClientAsynchronousProtocol) requireOpen())
                            .submitClientRequestAsync(request)
                            .handle((reply, failure) -> failure == null && reply.isSuccess());
        } catch (IOException | RejectedExecutionException e) {
            LOG.debug("Ratis took no request for {}: {}", id, e.toString());
            return CompletableFuture.completedFuture(false);
        }
    }

    /** The entries are in the log when it returns, and synced when the future completes. */
    CompletableFuture<AppendEntriesReplyProto> appendFromLeader(AppendEntriesRequestProto request) throws IOException {
        return ((RaftServerAsynchronousProtocol) requireOpen()).appendEntriesAsync(request);
    }

    private RaftServer.Division requireOpen() throws IOException {
        RaftServer.Division division = open;
        if (division == null) {
            throw new IOException(id + " is not open here");
        }
        return division;
    }

    /**
     * Ratis can wait for ever for a new voter to catch up, and refuses every other change meanwhile. Only a new term
     * ends that wait, so after a timeout the leader steps down and the next leader tries again.
     */
    public void setMembers(Set<Integer> nodes, Set<Integer> listeners) {
        change(() -> server.setConfigurationAsync(new SetConfigurationRequest(
                        client,
                        server.getId(),
                        id,
                        CallId.getAndIncrement(),
                        peers(nodes, RaftPeerRole.FOLLOWER),
                        peers(listeners, RaftPeerRole.LISTENER))))
                .whenComplete((reply, failure) -> {
                    if (failure != null
                            && failure.getCause() instanceof TimeoutException
                            && leadingTerm() >= 0
                            && !(voters().containsAll(nodes) && listeners().containsAll(listeners))) {
                        LOG.warn("Stepping down in {}, since the change to nodes {} does not get under way", id, nodes);
                        transferLead(null, ADMIN_MILLIS);
                    }
                });
    }

    /** Transfers the leadership. The group takes no entry until the other node leads or the time is up. */
    public CompletableFuture<?> handOver(int node, long timeoutMillis) {
        return transferLead(peer(node), timeoutMillis);
    }

    /** With no successor, there is an election. */
    private CompletableFuture<?> transferLead(@Nullable RaftPeerId successor, long timeoutMillis) {
        return change(() -> server.transferLeadershipAsync(new TransferLeadershipRequest(
                client, server.getId(), id, CallId.getAndIncrement(), successor, timeoutMillis)));
    }

    private CompletableFuture<?> change(Callable<CompletableFuture<RaftClientReply>> request) {
        try {
            changing = request.call()
                    .orTimeout(ADMIN_MILLIS, TimeUnit.MILLISECONDS)
                    .whenComplete((reply, failure) ->
                            LOG.debug("A change of {} has ended: {}", id, failure == null ? reply : failure));
        } catch (Exception e) {
            LOG.debug("Cannot change {} now: {}", id, e.toString());
            changing = CompletableFuture.completedFuture(null);
        }
        return changing;
    }

    void advanceMarker() {
        server.snapshotManagementAsync(SnapshotManagementRequest.newCreate(
                        client, server.getId(), id, CallId.getAndIncrement(), ADMIN_MILLIS, 1))
                // After a failure the marker is still due, so the next round tries again.
                .whenComplete(
                        (reply, failure) -> LOG.debug("A marker of {}: {}", id, failure == null ? reply : failure));
    }
}
