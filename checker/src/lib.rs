//! FileCheck as a library, with a lint for checks that cannot fail.
