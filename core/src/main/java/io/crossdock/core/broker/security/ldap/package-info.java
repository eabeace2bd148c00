/** Logins that LDAP or Active Directory checks. */
@NullMarked
package io.crossdock.core.broker.security.ldap;

import org.jspecify.annotations.NullMarked;
