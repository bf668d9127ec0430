//! The third-party modules that a skill's Python needs.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use crate::syntax::{Grammar, children, source};
use crate::text::{decode, is_among};
use crate::walk::Folder;

/// The standard library, with what recent versions have added or dropped.
const STANDARD: &str = "\
    __future__ __main__ _thread abc aifc annotationlib antigravity argparse array ast asynchat asyncio \
    asyncore atexit audioop base64 bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath \
    cmd code codecs codeop collections colorsys compileall compression concurrent configparser contextlib \
    contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils \
    doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions \
    ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html \
    http idlelib imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache \
    locale logging lzma mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt \
    multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse os ossaudiodev \
    pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile \
    pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib \
    resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site smtpd smtplib \
    sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string \
    stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile \
    termios textwrap this threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc \
    tty turtle turtledemo types typing unicodedata unittest urllib uu uuid venv warnings wave weakref \
    webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo";

/// A module that a Python file imports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Import {
    /// The file, relative to the skill's folder.
    pub path: String,
    /// The line of the file's first import of it, from 1.
    pub line: usize,
    /// The top-level module, such as `yaml`.
    pub module: String,
}

/// The modules that the Python files under `dir` import, but for the standard library's and the skill's own.
pub fn python_imports(dir: &Path) -> Vec<Import> {
    let files = Folder::read(dir).files;
    let python: Vec<_> = files.iter().filter(|file| file.grammar() == Some(Grammar::Python)).collect();
    let own: HashSet<&str> =
        python.iter().flat_map(|file| file.path.trim_end_matches(".py").split('/')).collect();
    let mut imports = Vec::new();
    for file in &python {
        let (code, mut seen) = (decode(&file.bytes), HashSet::new());
        let Some(tree) = Grammar::Python.parse(&code) else { continue };
        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            let names = match node.kind() {
                "import_statement" => children(node),
                "import_from_statement" => Vec::from_iter(node.child_by_field_name("module_name")),
                _ => {
                    pending.extend(children(node).into_iter().rev());
                    continue;
                }
            };
            for name in names {
                let module = source(name, &code).split(['.', ' ']).next().unwrap_or_default();
                if !module.is_empty()
                    && !own.contains(module)
                    && !is_among(STANDARD, module)
                    && seen.insert(module)
                {
                    imports.push(Import {
                        path: file.path.clone(),
                        line: name.start_position().row + 1,
                        module: module.to_owned(),
                    });
                }
            }
        }
    }
    imports.sort();
    imports
}
