package io.crossdock.cluster.ratis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Requests;
import io.crossdock.cluster.transport.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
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
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedOutputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.MessageLite;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;

/**
 * Carries Ratis's calls over the cluster's own connections. They so share its TLS and its check of the caller, and a
 * peer is a node id whatever its address. A frame is a letter and a message; {@code !} marks a failure.
 */
final class RaftTransport implements RaftServerRpc, ServerFactory {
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

    private record Follower(RaftGroupId group, RaftPeerId peer) {}

    private final Requests requests;
    private final Map<RaftGroupId, Group<?>> groups = new ConcurrentHashMap<>();
    private final Map<RaftGroupId, Long> leaderHeardAtMillis = new ConcurrentHashMap<>();
    private final int timeoutMillis;
    private final Map<Follower, LogAppender> appenders = new ConcurrentHashMap<>();
    private volatile @Nullable RaftServer server;

    RaftTransport(Network network, int timeoutMillis) {
        this.timeoutMillis = timeoutMillis;
        requests = new Requests(network, Network.Purpose.RAFT, this::answer);
    }

    void add(Group<?> group) {
        groups.put(group.division.id, group);
        leaderHeardAtMillis.put(group.division.id, Threads.nowMillis());
    }

    /** A group takes no part until its log is known to be whole. */
    private Group<?> admitted(RaftRpcRequestProto header) throws IOException {
        Group<?> group = groups.get(RaftGroupId.valueOf(header.getRaftGroupId().getId()));
        if (group == null || group.isSuspect()) {
            throw new IOException("this node is checking its files");
        }
        return group;
    }

    private <T> T admitted(T request, Function<T, RaftRpcRequestProto> header) throws IOException {
        Group<?> group = admitted(header.apply(request));
        if (request instanceof AppendEntriesRequestProto) {
            leaderHeardAtMillis.put(group.division.id, Threads.nowMillis());
        }
        return request;
    }

    Parameters asParameters() {
        Parameters parameters = new Parameters();
        parameters.put(PARAMETER, this, RaftTransport.class);
        return parameters;
    }

    /** Sends a heartbeat now. Followers would otherwise learn of a commit only with the next entry or heartbeat. */
    void tellOfCommit(RaftGroupId group) {
        appenders.values().removeIf(appender -> appender.getServer().getInfo().isFollower());
        appenders.forEach((follower, appender) -> {
            if (follower.group().equals(group)) {
                appender.triggerHeartbeat();
            }
        });
    }

    @Override
    public LogAppender newLogAppender(RaftServer.Division division, LeaderState state, FollowerInfo follower) {
        LogAppender appender = LogAppender.newLogAppenderDefault(division, state, follower);
        appenders.put(new Follower(division.getMemberId().getGroupId(), follower.getId()), appender);
        return appender;
    }

    private byte[] answer(byte[] question) {
        try {
            RaftServer local = requireNonNull(server);
            ByteString body = UnsafeByteOperations.unsafeWrap(question, 1, question.length - 1);
            MessageLite reply = switch (question[0]) {
                case 'V' ->
                    local.requestVote(admitted(
                            RequestVoteRequestProto.parseFrom(body), RequestVoteRequestProto::getServerRequest));
                case 'A' ->
                    local.appendEntries(admitted(
                            AppendEntriesRequestProto.parseFrom(body), AppendEntriesRequestProto::getServerRequest));
                case 'S' ->
                    local.installSnapshot(admitted(
                            InstallSnapshotRequestProto.parseFrom(body),
                            InstallSnapshotRequestProto::getServerRequest));
                case 'E' -> local.startLeaderElection(StartLeaderElectionRequestProto.parseFrom(body));
                default -> throw new IOException("unknown call " + question[0]);
            };
            return frame('=', reply);
        } catch (IOException | RuntimeException e) {
            return ("!" + e).getBytes(UTF_8);
        }
    }

    private static byte[] frame(char kind, MessageLite message) throws IOException {
        byte[] frame = new byte[1 + message.getSerializedSize()];
        frame[0] = (byte) kind;
        message.writeTo(CodedOutputStream.newInstance(frame, 1, frame.length - 1));
        return frame;
    }

    private ByteString call(char kind, RaftRpcRequestProto header, MessageLite request) throws IOException {
        byte[] answer;
        try {
            answer = requests.ask(
                    Integer.parseInt(header.getReplyId().toStringUtf8()), frame(kind, request), timeoutMillis);
        } catch (IOException e) {
            // Ratis takes an InterruptedIOException as an order to stop, and a socket's timeout is one too.
            throw Thread.currentThread().isInterrupted()
                    ? new InterruptedIOException()
                    : new IOException(e.toString(), e);
        }
        ByteString body = UnsafeByteOperations.unsafeWrap(answer, 1, answer.length - 1);
        if (answer[0] == '!') {
            throw new IOException(body.toStringUtf8());
        }
        return body;
    }

    @Override
    public RequestVoteReplyProto requestVote(RequestVoteRequestProto request) throws IOException {
        Group<?> group = admitted(request.getServerRequest());
        // A node without a replica could not serve, so it lets the others run first. It does run in the end, since its
        // log may be the only one that can win.
        if (group.copy() == null
                && Threads.nowMillis() - requireNonNull(leaderHeardAtMillis.get(group.division.id))
                        < 2L * timeoutMillis) {
            throw new IOException("this node leaves the election to those with a copy");
        }
        return RequestVoteReplyProto.parseFrom(call('V', request.getServerRequest(), request));
    }

    @Override
    public AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto request) throws IOException {
        return AppendEntriesReplyProto.parseFrom(call('A', request.getServerRequest(), request));
    }

    @Override
    public InstallSnapshotReplyProto installSnapshot(InstallSnapshotRequestProto request) throws IOException {
        return InstallSnapshotReplyProto.parseFrom(call('S', request.getServerRequest(), request));
    }

    @Override
    public StartLeaderElectionReplyProto startLeaderElection(StartLeaderElectionRequestProto request)
            throws IOException {
        return StartLeaderElectionReplyProto.parseFrom(call('E', request.getServerRequest(), request));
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
