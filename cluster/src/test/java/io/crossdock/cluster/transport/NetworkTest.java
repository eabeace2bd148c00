package io.crossdock.cluster.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

class NetworkTest {
    private static final Transport.Purpose PURPOSE = Transport.Purpose.RAFT;
    private static final int PATIENCE_MILLIS = 30_000;

    private final LocalNodes nodes = new LocalNodes();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        nodes.close();
    }

    @Test
    void framesOfAnyLengthCrossTlsWholeAndInOrder() throws IOException {
        Tls tls = tls("own");
        Network caller = nodes.add(tls, LinkVersions.CURRENT);
        Requests.serve(nodes.add(tls, LinkVersions.CURRENT), PURPOSE, Future::succeededFuture);
        Random random = new Random(1);
        List<ByteBuf> frames = IntStream.of(0, 1, 3_000_000, 17, 131_072, 5)
                .mapToObj(length -> {
                    byte[] bytes = new byte[length];
                    random.nextBytes(bytes);
                    return Unpooled.wrappedBuffer(bytes);
                })
                .toList();
        Requests requests = new Requests(caller, PURPOSE, PATIENCE_MILLIS);

        assertThat(Threads.<List<ByteBuf>>await(
                        caller.loop(PURPOSE),
                        PATIENCE_MILLIS,
                        () -> Calls.map(frames, frame -> requests.ask(2, frame.duplicate()))))
                .isEqualTo(frames);
    }

    @Test
    void aNodeWithoutTheClustersCertificateIsRefused() throws IOException {
        Endpoint member = nodes.add(tls("own"), LinkVersions.CURRENT).self().address();
        Network foreign = nodes.add(tls("foreign"), LinkVersions.CURRENT);
        Network plain = nodes.add();

        assertThatThrownBy(() -> foreign.probe(member, PATIENCE_MILLIS)).hasMessageContaining("PKIX path");
        assertThatThrownBy(() -> plain.probe(member, PATIENCE_MILLIS)).isInstanceOf(IOException.class);
    }

    @Test
    void twoReleasesUseTheNewestVersionThatBothSpeak() throws IOException {
        Network older = nodes.add(null, new LinkVersions(2, 3));
        Network newer = nodes.add(null, new LinkVersions(3, 4));
        Network newest = nodes.add(null, new LinkVersions(3, 4));

        assertThat(versionsAtBothEnds(older, newer)).containsExactly(3, 3);
        assertThat(versionsAtBothEnds(newer, older)).containsExactly(3, 3);
        assertThat(versionsAtBothEnds(newer, newest)).containsExactly(4, 4);
    }

    private static List<Integer> versionsAtBothEnds(Network caller, Network called) throws IOException {
        Promise<Integer> theirs = Promise.promise();
        PeerConnection.Listener deaf = new PeerConnection.Listener() {
            @Override
            public void received(byte[] frame) {}

            @Override
            public void closed() {}
        };
        called.serve(PURPOSE, connection -> {
            theirs.complete(connection.version());
            return deaf;
        });
        return Threads.await(
                caller.loop(PURPOSE),
                PATIENCE_MILLIS,
                () -> Calls.all(List.of(
                        caller.dial(called.node(), PURPOSE, PATIENCE_MILLIS, deaf)
                                .map(PeerConnection::version),
                        theirs.future())));
    }

    @Test
    void releasesWithNoVersionInCommonRefuseEachOther() throws IOException {
        Endpoint older = nodes.add(null, new LinkVersions(2, 2)).self().address();
        Network newer = nodes.add(null, new LinkVersions(3, 4));

        assertThatThrownBy(() -> newer.probe(older, PATIENCE_MILLIS))
                .hasMessageContainingAll("the versions 3 to 4 of the link", "version 2", "one release at a time");
    }

    @Test
    void aNodeOfTheReleaseBeforeVersionsIsRefusedWithWhatToDo() throws IOException {
        ListAppender<ILoggingEvent> log = new ListAppender<>();
        Logger logger = (Logger) LoggerFactory.getLogger(Network.class);
        log.start();
        logger.setLevel(Level.WARN);
        logger.addAppender(log);
        // The probe of a node of 235e4a0, at the address a:1 in the cluster "test".
        byte[] hello = HexFormat.of()
                .parseHex("52042628b20973057465737473014900526ba181b50273026149024902490246490073" + "0650524f4245");
        Endpoint address = nodes.add().self().address();
        try (Socket socket = new Socket(address.host(), address.port())) {
            DataOutputStream out = new DataOutputStream(socket.getOutputStream());
            out.writeInt(hello.length);
            out.write(hello);
            assertThat(socket.getInputStream().read()).isEqualTo(-1);
        }
        await().until(() -> !log.list.isEmpty());
        logger.detachAppender(log);

        assertThat(log.list)
                .singleElement()
                .extracting(ILoggingEvent::getFormattedMessage)
                .asString()
                .contains("from 127.0.0.1", "an earlier release", "Stop every node");
    }

    @Test
    void questionsToASilentNodeFailAndLaterOnesAreAnswered() throws IOException {
        Network caller = nodes.add();
        AtomicBoolean silent = new AtomicBoolean(true);
        Function<ByteBuf, Future<ByteBuf>> answerer =
                question -> silent.get() ? Promise.<ByteBuf>promise().future() : Future.succeededFuture(question);
        Requests.serve(nodes.add(), PURPOSE, answerer);
        Requests requests = new Requests(caller, PURPOSE, 2_000);

        assertThatThrownBy(() -> ask(caller, requests)).hasMessageContainingAll("node 2", "no answer in time");
        silent.set(false);
        assertThat(ask(caller, requests).readInt()).isEqualTo(7);
    }

    private static ByteBuf ask(Network caller, Requests requests) throws IOException {
        return Threads.await(caller.loop(PURPOSE), PATIENCE_MILLIS, () -> requests.ask(2, Unpooled.copyInt(7)));
    }

    private Tls tls(String name) throws IOException {
        Certificates.make(folder.resolve(name));
        return new Tls(folder.resolve(name));
    }
}
