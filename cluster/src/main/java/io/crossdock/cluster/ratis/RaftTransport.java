package io.crossdock.cluster.ratis;

import static io.crossdock.cluster.ratis.RaftFrames.frame;
import static io.crossdock.cluster.ratis.RaftFrames.parse;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.cluster.transport.Requests;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionReplyProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpc;
import org.apache.ratis.server.ServerFactory;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.thirdparty.com.google.protobuf.MessageLite;
import org.apache.ratis.thirdparty.com.google.protobuf.Parser;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries Ratis's calls over the cluster's own connections. They so share its TLS and its check of the caller, and a
 * peer is a node id whatever its address. A frame is a letter and a message; {@code !} marks a failure.
 */
final class RaftTransport implements RaftServerRpc, ServerFactory {
    private static final Logger LOG = LoggerFactory.getLogger(RaftTransport.class);
    private static final String PARAMETER = "crossdock.transport";

    /** Ratis loads this class by its name. */
    public static final class Type implements RpcType {
        @Override
        public String name() {
            return Type.class.getName();
        }

        @Override
        public RpcFactory newFactory(Parameters parameters) {
            return parameters.get(PARAMETER, RaftTransport.class);
        }
    }

    /** A shard's followers only store its entries, so the news of a commit can wait a little for the next entry. */
    private static final long SHARD_COMMIT_DELAY_MILLIS = 20;

    /** Each group has connections of its own, so that no heartbeat waits behind another group's entries. */
    private static final class Lane {
        final Group<?> group;
        final Requests requests;
        final FollowerCalls calls;
        volatile long leaderHeardAtMillis = Threads.nowMillis();

        Lane(Group<?> group, Requests requests) {
            this.group = group;
            this.requests = requests;
            calls = new FollowerCalls(group);
        }
    }

    private final Transport transport;
    private final Map<RaftGroupId, Lane> lanes = new ConcurrentHashMap<>();
    private final int timeoutMillis;
    private volatile @Nullable RaftServer server;

    RaftTransport(Transport transport, int timeoutMillis) {
        this.transport = transport;
        this.timeoutMillis = timeoutMillis;
        Requests.serve(transport, Transport.Purpose.RAFT, this::answer);
    }

    void add(Group<?> group) {
        lanes.put(group.division.id, new Lane(group, new Requests(transport, Transport.Purpose.RAFT, timeoutMillis)));
    }

    /** A group takes no part until its log is known to be whole. */
    private Lane admitted(RaftRpcRequestProto header) throws IOException {
        Lane lane = lanes.get(RaftGroupId.valueOf(header.getRaftGroupId().getId()));
        if (lane == null || lane.group.isSuspect()) {
            throw new IOException("this node is checking its files");
        }
        return lane;
    }

    Parameters asParameters() {
        Parameters parameters = new Parameters();
        parameters.put(PARAMETER, this, RaftTransport.class);
        return parameters;
    }

    @Override
    public LogAppender newLogAppender(RaftServer.Division division, LeaderState state, FollowerInfo follower) {
        Lane lane = requireNonNull(lanes.get(division.getMemberId().getGroupId()));
        long commitDelayMillis = lane.group.number() == 0 ? 0 : SHARD_COMMIT_DELAY_MILLIS;
        return new PipelinedAppender(
                division,
                state,
                follower,
                commitDelayMillis,
                request -> send(lane, 'A', request.getServerRequest(), request, AppendEntriesReplyProto.parser()));
    }

    private Future<ByteBuf> answer(ByteBuf question) {
        Future<? extends MessageLite> reply;
        try {
            reply = run(question.readByte(), question);
        } catch (IOException e) {
            reply = Future.failedFuture(e);
        }
        return reply.map(message -> frame('=', message))
                .otherwise(failure -> Unpooled.copiedBuffer("!" + failure, UTF_8));
    }

    private Future<? extends MessageLite> run(byte kind, ByteBuf body) throws IOException {
        switch (kind) {
            case 'A' -> {
                AppendEntriesRequestProto request = parse(AppendEntriesRequestProto.parser(), body);
                Lane lane = admitted(request.getServerRequest());
                lane.leaderHeardAtMillis = Threads.nowMillis();
                return lane.calls.append(request);
            }
            case 'V' -> {
                RequestVoteRequestProto request = parse(RequestVoteRequestProto.parser(), body);
                return admitted(request.getServerRequest())
                        .calls
                        .run(() -> requireNonNull(server).requestVote(request));
            }
            case 'S' -> {
                InstallSnapshotRequestProto request = parse(InstallSnapshotRequestProto.parser(), body);
                return admitted(request.getServerRequest())
                        .calls
                        .run(() -> requireNonNull(server).installSnapshot(request));
            }
            case 'E' -> {
                StartLeaderElectionRequestProto request = parse(StartLeaderElectionRequestProto.parser(), body);
                return admitted(request.getServerRequest())
                        .calls
                        .run(() -> requireNonNull(server).startLeaderElection(request));
            }
            default -> throw new IOException("unknown call " + kind);
        }
    }

    /** Requests from one thread arrive in order. */
    private <T> CompletableFuture<T> send(
            Lane lane, char kind, RaftRpcRequestProto header, MessageLite request, Parser<T> parser) {
        int node = Integer.parseInt(header.getReplyId().toStringUtf8());
        ByteBuf frame = frame(kind, request);
        CompletableFuture<T> reply = new CompletableFuture<>();
        transport
                .loop(Transport.Purpose.RAFT)
                .execute(() -> lane.requests
                        .ask(node, frame)
                        .onFailure(reply::completeExceptionally)
                        .onSuccess(answer -> {
                            try {
                                if (answer.readByte() == '!') {
                                    throw new IOException(answer.toString(UTF_8));
                                }
                                reply.complete(parse(parser, answer));
                            } catch (IOException | RuntimeException e) {
                                LOG.debug(
                                        "Node {} took no Raft call for {}: {}",
                                        node,
                                        lane.group.name(),
                                        e.getMessage());
                                reply.completeExceptionally(e);
                            }
                        }));
        return reply;
    }

    private <T> T call(char kind, RaftRpcRequestProto header, MessageLite request, Parser<T> parser)
            throws IOException {
        return Threads.await(send(admitted(header), kind, header, request, parser), 2L * timeoutMillis);
    }

    @Override
    public RequestVoteReplyProto requestVote(RequestVoteRequestProto request) throws IOException {
        Lane lane = admitted(request.getServerRequest());
        // A node without a replica could not serve, so it lets the others run first. It does run in the end, since its
        // log may be the only one that can win.
        if (lane.group.copy() == null && Threads.nowMillis() - lane.leaderHeardAtMillis < 2L * timeoutMillis) {
            throw new IOException("this node leaves the election to those with a copy");
        }
        lane.group.syncVote();
        return call('V', request.getServerRequest(), request, RequestVoteReplyProto.parser());
    }

    @Override
    public AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto request) throws IOException {
        return call('A', request.getServerRequest(), request, AppendEntriesReplyProto.parser());
    }

    @Override
    public InstallSnapshotReplyProto installSnapshot(InstallSnapshotRequestProto request) throws IOException {
        return call('S', request.getServerRequest(), request, InstallSnapshotReplyProto.parser());
    }

    @Override
    public StartLeaderElectionReplyProto startLeaderElection(StartLeaderElectionRequestProto request)
            throws IOException {
        return call('E', request.getServerRequest(), request, StartLeaderElectionReplyProto.parser());
    }

    @Override
    public RaftServerRpc newRaftServerRpc(RaftServer owner) {
        server = owner;
        return this;
    }

    @Override
    public RpcType getRpcType() {
        return new Type();
    }

    /** Ratis uses this address only for display. */
    @Override
    public InetSocketAddress getInetSocketAddress() {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }

    @Override
    public void addRaftPeers(Collection<RaftPeer> peers) {}

    @Override
    public void handleException(RaftPeerId peer, Exception failure, boolean reconnect) {}

    @Override
    public void start() {}

    @Override
    public void close() {}
}
