package io.crossdock.jms.artemis.session;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.jms.artemis.codec.CoreInbound;
import io.crossdock.jms.artemis.codec.CoreMessage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionProducerCreditsMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionRequestProducerCreditsMessage;
import org.jspecify.annotations.Nullable;

/** One session's sends, whole or in chunks, and the credit that its producers ask for. */
final class Producers {
    private static final int CHUNK_OVERHEAD_BYTES = 32;
    private static final int MAX_WAITING_REQUESTS = 10_000;

    private final Peer peer;
    private final Channel channel;
    private final Transactions transactions;
    private final @Nullable String defaultAddress;
    private final List<SessionRequestProducerCreditsMessage> waitingForCredit = new ArrayList<>(0);
    private final List<byte[]> chunks = new ArrayList<>(0);
    private byte @Nullable [] largeHeader;
    private long largeBytes;
    private long heldBytes;
    private int unconfirmed;

    Producers(Peer peer, Channel channel, Transactions transactions, @Nullable String defaultAddress) {
        this.peer = peer;
        this.channel = channel;
        this.transactions = transactions;
        this.defaultAddress = defaultAddress;
    }

    /** Takes a frame from after its channel. The library's classes for these three would trust the lengths within. */
    void handle(byte type, ByteBuf frame, int command) {
        int idBytes = (peer.version >= PacketImpl.ASYNC_RESPONSE_CHANGE_VERSION ? Long.BYTES : 0)
                + (peer.version >= PacketImpl.ARTEMIS_2_28_0_VERSION ? Integer.BYTES : 0);
        try {
            if (type == PacketImpl.SESS_SEND) {
                byte[] bytes = ByteBufUtil.getBytes(frame.readSlice(frame.readableBytes() - 1 - idBytes));
                send(() -> bytes, frame, command);
            } else if (type == PacketImpl.SESS_SEND_LARGE) {
                dropChunks();
                largeHeader = ByteBufUtil.getBytes(frame);
                hold(largeHeader.length);
            } else {
                continueLarge(frame, command);
            }
        } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
            throw Refusal.invalid("a core packet of type " + type + " is malformed");
        }
    }

    private void continueLarge(ByteBuf frame, int command) {
        byte[] header = largeHeader;
        if (header == null) {
            throw Refusal.invalid("a chunk of a large message came before its header");
        }
        ByteBuf chunk = frame.readSlice(frame.readInt());
        int limitBytes = peer.server.host.limits().messageBytes();
        largeBytes += chunk.readableBytes();
        // Past the limit the rest is dropped, and the last chunk is refused.
        if (largeBytes <= limitBytes && chunk.isReadable()) {
            chunks.add(ByteBufUtil.getBytes(chunk));
            hold(chunk.readableBytes() + CHUNK_OVERHEAD_BYTES);
        }
        if (frame.readBoolean()) {
            if (frame.readBoolean()) {
                channel.answer(correlation(frame), null);
            }
            return;
        }
        long plainBytes = frame.readLong();
        send(
                () -> {
                    if (largeBytes > limitBytes) {
                        throw Refusal.tooLarge(
                                "the message is larger than limits.messageSize, " + limitBytes + " bytes");
                    }
                    return CoreMessage.join(header, chunks, plainBytes, peer.maxHeaderBytes());
                },
                frame,
                command);
        dropChunks();
    }

    private static long correlation(ByteBuf trailer) {
        return trailer.readableBytes() >= Long.BYTES ? trailer.readLong() : -1;
    }

    private void hold(int sizeBytes) {
        heldBytes += sizeBytes;
        peer.broker.memory().holdInput(sizeBytes);
    }

    void dropChunks() {
        peer.broker.memory().holdInput(-heldBytes);
        chunks.clear();
        largeHeader = null;
        largeBytes = 0;
        heldBytes = 0;
    }

    private void send(Supplier<byte[]> bytes, ByteBuf trailer, int command) {
        boolean answered = trailer.readBoolean();
        long correlation = correlation(trailer);
        Work work = null;
        boolean durable = true;
        try {
            work = transactions.ofSends();
            CoreMessage sent = CoreMessage.parse(bytes.get(), peer.maxHeaderBytes());
            durable = sent.durable();
            Message message = CoreInbound.message(
                    peer.server.format,
                    sent,
                    peer.names.target(sent.address() != null ? sent.address() : defaultAddress, sent.routing()));
            if (work == null) {
                unconfirmed++;
                peer.sends.publish(List.of(message), null, outcome -> {
                    unconfirmed--;
                    finish(
                            answered,
                            correlation,
                            message.durable(),
                            outcome instanceof Refusal refusal ? refusal : null);
                    channel.confirm(command, false);
                });
            } else {
                work.publish(message);
                finish(answered, correlation, durable, null);
            }
        } catch (Refusal refusal) {
            if (work != null) {
                work.doom(refusal);
            }
            if (work == null || answered) {
                finish(answered, correlation, durable, refusal);
            }
        }
    }

    /** The protocol has no way to refuse a send that asked for no answer. For a persistent one, a lost connection says so. */
    private void finish(boolean answered, long correlation, boolean durable, @Nullable Refusal refusal) {
        if (answered) {
            channel.answer(correlation, refusal);
        } else if (refusal != null && durable) {
            peer.socket.close(CloseReason.of(refusal), refusal.detail());
        } else if (refusal != null) {
            peer.server.refusedSends.increment();
        }
    }

    boolean isIdle() {
        return unconfirmed == 0;
    }

    void request(SessionRequestProducerCreditsMessage request) {
        waitingForCredit.add(request);
        resume();
    }

    /** A producer gets what it asked for once the broker has room, and so waits in its client meanwhile. */
    void resume() {
        if (!peer.broker.isCongested() || waitingForCredit.size() > MAX_WAITING_REQUESTS) {
            waitingForCredit.forEach(request ->
                    channel.send(new SessionProducerCreditsMessage(request.getCredits(), request.getAddress())));
            waitingForCredit.clear();
        }
    }
}
