package io.crossdock.amqp.v10.session;

import java.util.Arrays;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.ReceiverSettleMode;
import org.apache.qpid.protonj2.types.transport.SenderSettleMode;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.jspecify.annotations.Nullable;

/** Holds one link's transfers to the rules of part 2, section 2.7.5, which the engine does not check. */
final class TransferRules {
    private static final int MAX_TAG_BYTES = 32;

    private final SenderSettleMode senderMode;
    private final boolean settlesSecond;
    private byte[] tag = {};
    private long format;
    private boolean settled;

    TransferRules(Attach attach) {
        senderMode = attach.getSenderSettleMode();
        settlesSecond = attach.getReceiverSettleMode() == ReceiverSettleMode.SECOND;
    }

    /** What is wrong with the frame, or null. */
    @Nullable
    String breach(Transfer transfer, boolean first) {
        if (first) {
            if (!transfer.hasDeliveryTag() || !transfer.hasMessageFormat()) {
                return "the first transfer of a delivery needs a delivery-tag and a message-format";
            }
            tag = transfer.getDeliveryTag().tagBytes();
            format = transfer.getMessageFormat();
            settled = false;
        } else if ((transfer.hasDeliveryTag()
                        && !Arrays.equals(tag, transfer.getDeliveryTag().tagBytes()))
                || (transfer.hasMessageFormat() && transfer.getMessageFormat() != format)) {
            return "a continuation cannot change the delivery-tag or the message-format";
        }
        settled |= transfer.getSettled();
        if (tag.length > MAX_TAG_BYTES) {
            return "a delivery-tag may have " + MAX_TAG_BYTES + " bytes";
        } else if (!settled && !settlesSecond && transfer.getRcvSettleMode() == ReceiverSettleMode.SECOND) {
            return "rcv-settle-mode cannot be second on a link that settles first";
        }
        boolean mustBeSettled = senderMode == SenderSettleMode.SETTLED && !transfer.getMore();
        return !transfer.getAborted() && (settled ? senderMode == SenderSettleMode.UNSETTLED : mustBeSettled)
                ? "a transfer's settled flag goes against the link's snd-settle-mode"
                : null;
    }
}
