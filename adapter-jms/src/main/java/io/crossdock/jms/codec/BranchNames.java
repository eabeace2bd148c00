package io.crossdock.jms.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import javax.transaction.xa.XAException;
import javax.transaction.xa.Xid;
import org.apache.activemq.command.XATransactionId;
import org.jspecify.annotations.Nullable;

/**
 * Names an XA branch for operators and for storage, as {@code xa:FORMAT:GLOBAL-ID:QUALIFIER}. An id is shown as it is if
 * it is safe in a URL, and otherwise as {@code 0x} and hexadecimal digits.
 */
public final class BranchNames {
    private static final String PREFIX = "xa:";
    private static final String HEX = "0x";
    private static final int MAX_ID_BYTES = 256;
    private static final Pattern PLAIN = Pattern.compile("(?!0x)[A-Za-z0-9._-]*");

    private BranchNames() {}

    public static String of(Xid xid) {
        return PREFIX + xid.getFormatId() + ":" + spell(xid.getGlobalTransactionId()) + ":"
                + spell(xid.getBranchQualifier());
    }

    /** Leaves out the branches of other protocols. */
    public static XATransactionId[] xids(List<String> names) {
        return names.stream()
                .filter(name -> name.startsWith(PREFIX))
                .limit(Short.MAX_VALUE)
                .map(BranchNames::xid)
                .toArray(XATransactionId[]::new);
    }

    private static XATransactionId xid(String name) {
        String[] parts = name.split(":", -1);
        XATransactionId xid = new XATransactionId();
        xid.setFormatId(Integer.parseInt(parts[1]));
        xid.setGlobalTransactionId(bytes(parts[2]));
        xid.setBranchQualifier(bytes(parts[3]));
        return xid;
    }

    private static String spell(byte @Nullable [] id) {
        if (id == null) {
            return "";
        }
        if (id.length > MAX_ID_BYTES) {
            throw JmsError.xa(XAException.XAER_INVAL, "a part of an Xid may have " + MAX_ID_BYTES + " bytes");
        }
        String text = new String(id, UTF_8);
        return PLAIN.matcher(text).matches() ? text : HEX + HexFormat.of().formatHex(id);
    }

    private static byte[] bytes(String id) {
        return id.startsWith(HEX) ? HexFormat.of().parseHex(id, HEX.length(), id.length()) : id.getBytes(UTF_8);
    }
}
