package io.crossdock.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.system.SyscallTrace.Call;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs one node of three under strace, through joining and an election. No term, vote or entry may show in what it tells
 * the others until the name of the file that holds it is synced in its folder.
 */
@Tag("load")
class RaftSyncOrderTest {
    private static final int TRACED = 2;
    private static final Pattern TERM = Pattern.compile("term=(\\d+)");
    private static final Pattern SEGMENT = Pattern.compile("(.*)/log_inprogress_(\\d+)");
    private static final Pattern RAFT_SOCKET = Pattern.compile(":7[89]01\\b");

    /** A request for votes, or an answer. {@code storedIndex} is -1 unless it acknowledges entries. */
    private record Told(int line, String group, long term, long storedIndex) {}

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final List<Told> told = new ArrayList<>();
    private List<Call> calls;

    @Test
    void aNodeShowsNoVoteOrEntryBeforeItsFolderIsSynced() throws Exception {
        trace();
        Set<String> seen = new HashSet<>();
        int terms = 0;
        int segments = 0;
        for (Call write : calls) {
            Matcher term = TERM.matcher(write.data());
            Matcher segment = SEGMENT.matcher(write.target());
            if (write.target().endsWith("/raft-meta.tmp") && term.find() && seen.add(write.target() + term.group())) {
                Call rename = first(
                        write.endLine(),
                        call -> call.name().startsWith("rename") && call.data().startsWith(write.target()));
                long number = Long.parseLong(term.group(1));
                terms += number == 0
                        ? 0
                        : check(
                                Path.of(write.target()).getParent().toString(),
                                rename,
                                shown -> shown.term() >= number);
            } else if (segment.matches() && seen.add(write.target())) {
                segments += check(
                        segment.group(1), write, shown -> shown.storedIndex() >= Long.parseLong(segment.group(2)));
            }
        }
        // The definitions and the shard each had a term before the election and one after, and a segment in each.
        assertThat(terms).isGreaterThanOrEqualTo(3);
        assertThat(segments).isGreaterThanOrEqualTo(2);
    }

    private void trace() throws Exception {
        Path file = broker.folder().resolve("trace");
        try (NodeProcesses nodes =
                new NodeProcesses(broker, "cluster.certificates=", "storage.shards=1", "cluster.electionTimeout=1s")) {
            nodes.start(0);
            nodes.start(1);
            broker.runUnder(SyscallTrace.command(file));
            Program strace = nodes.start(TRACED);
            try {
                nodes.awaitHealthy();
                nodes.kill(0);
                Program.awaitUntil(() -> stores(nodes));
            } finally {
                strace.handle().children().forEach(ProcessHandle::destroyForcibly);
                strace.exitCode();
            }
        }
        calls = new SyscallTrace(file).calls().toList();
        for (Call call : calls) {
            if (RAFT_SOCKET.matcher(call.target()).find()) {
                readFrames(call);
            }
        }
    }

    /** The node closes its ports for a moment if its lease lapses during the election. */
    private static boolean stores(NodeProcesses nodes) throws InterruptedException {
        try {
            return nodes.request(1, "POST", "/v1/queues/q/messages", "m").statusCode() / 100 == 2;
        } catch (IOException closed) {
            return false;
        }
    }

    /** Returns 1 if the node told another of the change, which must have been after a sync of the folder. */
    private int check(String folder, Call change, Predicate<Told> dependsOnIt) {
        Told earliest = told.stream()
                .filter(shown -> folder.contains(shown.group()))
                .filter(dependsOnIt)
                .findFirst()
                .orElse(null);
        if (earliest == null) {
            return 0;
        }
        Call sync = first(
                change.endLine(),
                call -> call.name().equals("fsync") && call.target().equals(folder));
        assertThat(sync).as("a sync of %s", folder).isNotNull();
        assertThat(sync.endLine())
                .as("the sync of %s before %s", folder, earliest)
                .isLessThan(earliest.line());
        return 1;
    }

    private Call first(int afterLine, Predicate<Call> wanted) {
        return calls.stream()
                .filter(call -> call.startLine() > afterLine)
                .filter(wanted)
                .findFirst()
                .orElse(null);
    }

    /** A frame is its length, its number, a letter and Ratis's message. The greeting's letter is none of these. */
    private void readFrames(Call call) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(call.data().getBytes(ISO_8859_1));
        int headerBytes = Long.BYTES + 1;
        while (bytes.remaining() > Integer.BYTES) {
            int length = bytes.getInt();
            if (length < headerBytes || length > bytes.remaining()) {
                return;
            }
            byte kind = bytes.get(bytes.position() + Long.BYTES);
            ByteBuffer message = bytes.slice(bytes.position() + headerBytes, length - headerBytes);
            bytes.position(bytes.position() + length);
            if (kind == 'V') {
                RequestVoteRequestProto vote = RequestVoteRequestProto.parseFrom(message);
                told.add(new Told(
                        call.startLine(), name(vote.getServerRequest().getRaftGroupId()), vote.getCandidateTerm(), -1));
            } else if (kind == '=') {
                // Every kind of answer begins with the same two fields, and only one to entries has a match index.
                AppendEntriesReplyProto reply = AppendEntriesReplyProto.parseFrom(message);
                long storedIndex = reply.getMatchIndex() > 0 ? reply.getMatchIndex() : -1;
                told.add(new Told(
                        call.startLine(), name(reply.getServerReply().getRaftGroupId()), reply.getTerm(), storedIndex));
            }
        }
    }

    private static String name(RaftGroupIdProto group) {
        return RaftGroupId.valueOf(group.getId()).getUuid().toString();
    }
}
