package io.crossdock.core.broker.security.ldap;

import static io.crossdock.core.broker.config.SecuritySettings.LDAP_BIND_DN;
import static io.crossdock.core.broker.config.SecuritySettings.LDAP_BIND_PASSWORD;
import static io.crossdock.core.broker.config.SecuritySettings.LDAP_GROUP_BASE;
import static io.crossdock.core.broker.config.SecuritySettings.LDAP_GROUP_FILTER;
import static io.crossdock.core.broker.config.SecuritySettings.LDAP_GROUP_ROLES;
import static io.crossdock.core.broker.config.SecuritySettings.LDAP_NAME_ATTRIBUTE;
import static io.crossdock.core.broker.config.SecuritySettings.LDAP_USER_BASE;
import static io.crossdock.core.broker.config.SecuritySettings.LDAP_USER_DN;
import static io.crossdock.core.broker.config.SecuritySettings.LDAP_USER_FILTER;

import com.unboundid.ldap.sdk.DN;
import com.unboundid.ldap.sdk.Entry;
import com.unboundid.ldap.sdk.Filter;
import com.unboundid.ldap.sdk.LDAPConnection;
import com.unboundid.ldap.sdk.LDAPException;
import com.unboundid.ldap.sdk.RDN;
import com.unboundid.ldap.sdk.ResultCode;
import com.unboundid.ldap.sdk.SearchRequest;
import com.unboundid.ldap.sdk.SearchScope;
import com.unboundid.ldap.sdk.SimpleBindRequest;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.broker.security.GroupRoles;
import io.crossdock.core.broker.security.Logins;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The binds and searches of one directory login. Immutable. */
final class LdapLookup {
    private static final String USER = "${user}";
    private static final String MEMBER_OF = "memberOf";
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{(user|dn)}");

    /** Active Directory's forms of a name, with a domain before or after it, have no escapes. */
    private static final Pattern SEPARATORS = Pattern.compile("[@\\\\/,=]");

    /** How servers refuse a wrong password, or an account that is unknown, locked or disabled. */
    private static final Set<ResultCode> REFUSALS = Set.of(
            ResultCode.INVALID_CREDENTIALS,
            ResultCode.INVALID_DN_SYNTAX,
            ResultCode.NO_SUCH_OBJECT,
            ResultCode.INAPPROPRIATE_AUTHENTICATION,
            ResultCode.CONSTRAINT_VIOLATION,
            ResultCode.UNWILLING_TO_PERFORM);

    private final Settings settings;
    private final GroupRoles groupRoles;
    private final String userDn;
    private final boolean searches;

    /** Throws a refusal if the settings do not fit together. */
    LdapLookup(Settings settings) {
        this.settings = settings;
        groupRoles = new GroupRoles(settings, LDAP_GROUP_ROLES, LdapLookup::canonical);
        userDn = settings.get(LDAP_USER_DN);
        searches = isSet(LDAP_USER_BASE);
        require(!groupRoles.isEmpty(), "ldap.urls needs ldap.groupRoles, or nobody could log in");
        require(isSet(LDAP_BIND_DN) == isSet(LDAP_BIND_PASSWORD), "ldap.bindDn and ldap.bindPassword go together");
        require(userDn.isEmpty() || !isSet(LDAP_BIND_DN), "give ldap.userDn or ldap.bindDn, not both");
        require(userDn.isEmpty() || userDn.contains(USER), "ldap.userDn must hold " + USER);
        require(
                searches || (!userDn.isEmpty() && DN.isValidDN(userDn.replace(USER, "u"))),
                "ldap.urls needs ldap.userBase, or a DN as ldap.userDn");
        for (Setting<String> base : List.of(LDAP_USER_BASE, LDAP_GROUP_BASE)) {
            require(DN.isValidDN(settings.get(base)), base.key() + " must be a DN");
        }
        require(settings.get(LDAP_USER_FILTER).contains(USER), "ldap.userFilter must hold " + USER);
        require(
                PLACEHOLDER.matcher(settings.get(LDAP_GROUP_FILTER)).find(),
                "ldap.groupFilter must hold ${dn} or " + USER);
        for (Setting<String> template : List.of(LDAP_USER_FILTER, LDAP_GROUP_FILTER)) {
            try {
                filter(template, "u", "uid=u");
            } catch (LDAPException e) {
                throw Refusal.invalid(template.key() + ": " + e.getMessage());
            }
        }
    }

    private boolean isSet(Setting<String> setting) {
        return !settings.get(setting).isEmpty();
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw Refusal.invalid(otherwise);
        }
    }

    private static String canonical(String dn) {
        try {
            return DN.normalize(dn);
        } catch (LDAPException e) {
            throw Refusal.invalid(Text.quote(dn) + " is not a DN");
        }
    }

    /** Returns the user's principal. It blocks, and throws a refusal for a bad login, or else what the server failed with. */
    String logIn(LDAPConnection server, String user, byte[] password) throws LDAPException {
        String bound = userDn.isEmpty() ? "" : bindName(user);
        if (bound.isEmpty()) {
            bindAsSearcher(server);
        } else {
            bind(server, bound, password);
        }
        String nameAttribute = settings.get(LDAP_NAME_ATTRIBUTE);
        Entry entry = searches ? search(server, user, nameAttribute) : server.getEntry(bound, nameAttribute, MEMBER_OF);
        if (entry == null) {
            throw Logins.wrong();
        }
        // After a bind as user@domain, the search may have found somebody else.
        if (searches) {
            bind(server, entry.getDN(), password);
        }
        // A directory ignores case and spaces, so the name that was typed is only one of many for this user.
        String[] names = entry.getAttributeValues(nameAttribute);
        // Values have no order, so with several the user could become another from one login to the next.
        if (names == null || names.length != 1 || !UserSpec.isLegalName(names[0])) {
            throw Refusal.badLogin("the user's entry must have exactly one usable name in ldap.nameAttribute");
        }
        String name = names[0];
        return groupRoles.principal(name, groups(server, entry, name));
    }

    private String bindName(String user) {
        if (userDn.contains("=")) {
            return userDn.replace(USER, new RDN("x", user).toString().substring("x=".length()));
        }
        if (SEPARATORS.matcher(user).find()) {
            throw Logins.wrong();
        }
        return userDn.replace(USER, user);
    }

    void bindAsSearcher(LDAPConnection server) throws LDAPException {
        if (isSet(LDAP_BIND_DN)) {
            try {
                server.bind(settings.get(LDAP_BIND_DN), settings.get(LDAP_BIND_PASSWORD));
            } catch (LDAPException e) {
                throw new LDAPException(e.getResultCode(), "binding as ldap.bindDn: " + e.getMessage(), e);
            }
        }
    }

    private static void bind(LDAPConnection server, String name, byte[] password) throws LDAPException {
        try {
            server.bind(new SimpleBindRequest(name, password));
        } catch (LDAPException e) {
            if (REFUSALS.contains(e.getResultCode())) {
                throw Logins.wrong();
            }
            throw e;
        }
    }

    /** Null unless exactly one entry matches. */
    private @Nullable Entry search(LDAPConnection server, String user, String nameAttribute) throws LDAPException {
        try {
            return server.searchForEntry(
                    settings.get(LDAP_USER_BASE),
                    SearchScope.SUB,
                    filter(LDAP_USER_FILTER, user, ""),
                    nameAttribute,
                    MEMBER_OF);
        } catch (LDAPException e) {
            if (e.getResultCode().equals(ResultCode.SIZE_LIMIT_EXCEEDED)) {
                return null;
            }
            throw e;
        }
    }

    /** A search that is cut short fails the login, since a missing group might be the one whose role denies. */
    private Stream<String> groups(LDAPConnection server, Entry user, String name) throws LDAPException {
        if (!isSet(LDAP_GROUP_BASE)) {
            return user.hasAttribute(MEMBER_OF) ? Stream.of(user.getAttributeValues(MEMBER_OF)) : Stream.of();
        }
        bindAsSearcher(server);
        Filter filter = filter(LDAP_GROUP_FILTER, name, user.getDN());
        try {
            return server
                    .search(settings.get(LDAP_GROUP_BASE), SearchScope.SUB, filter, SearchRequest.NO_ATTRIBUTES)
                    .getSearchEntries()
                    .stream()
                    .map(Entry::getDN);
        } catch (LDAPException e) {
            // That is this user's trouble, which says nothing against the server and which no retry mends.
            if (e.getResultCode().equals(ResultCode.SIZE_LIMIT_EXCEEDED)) {
                throw Refusal.badLogin("the user has more groups below ldap.groupBase than the directory will list");
            }
            throw e;
        }
    }

    /** Fills the placeholders in one pass, so that a value is never searched for them. */
    private Filter filter(Setting<String> template, String user, String dn) throws LDAPException {
        return Filter.create(PLACEHOLDER
                .matcher(settings.get(template))
                .replaceAll(found -> Matcher.quoteReplacement(
                        Filter.encodeValue(found.group().equals(USER) ? user : dn))));
    }
}
