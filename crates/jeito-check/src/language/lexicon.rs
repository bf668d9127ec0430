//! The words that Jeito knows, in English and Portuguese, in lower case and without accents.

pub(super) const ENGLISH: &str = "the and with for of to from your that this is are or in on it its by an into any all you be can should will";

pub(super) const PORTUGUESE: &str =
    "com nao uma um do da dos das em ao aos os e voce na nas pelo pela seu sua ou quando tambem";

/// Function words of neighbouring languages, whose texts must not be taken for one of ours.
pub(super) const FOREIGN: &str = "con el los las y del una cuando usa le les et avec pour dans des du der die und mit fur von zu il di per che een het voor van untuk dan yang";

/// Function words that several languages share.
pub(super) const SHARED: &str = "a as o de para por que se no nos sobre when use using used";

/// Verbs that say only that a skill is of use.
pub(super) const HELPING: &str = "help helps helping helper helpers assist assists assistant assistance support supports \
    ajuda ajudar auxilia auxiliar auxilio assistente suporte";

/// Words that would fit any skill.
pub(super) const GENERIC: &str = "handle handles manage manages process processes work works working deal deals do does make makes \
    provide provides perform performs tool tools utility utilities utils skill skills stuff thing things task tasks various general \
    generic misc miscellaneous related useful helpful common some other others many more etc purpose needed necessary appropriate \
    relevant user users my me anything everything something operations features functionality better good basic simple \
    lida lidar gerencia gerenciar processa processar trabalha trabalhar faz fazer fornece ferramenta ferramentas utilitario \
    utilitarios habilidade coisa coisas tarefa tarefas varias varios diversas diversos geral gerais generico util uteis relacionadas \
    relacionados necessario precisar usuario outras outros tudo algo operacoes";

/// What stands in a template where the description should be.
pub(super) const PLACEHOLDERS: [&str; 8] = [
    "tbd",
    "fixme",
    "lorem ipsum",
    "replace with",
    "your description",
    "description here",
    "description goes",
    "descricao aqui",
];

/// Words and phrases that introduce the occasion for a skill.
pub(super) const OCCASIONS: [&str; 32] = [
    "when",
    "whenever",
    "use for",
    "use to",
    "use this",
    "use it",
    "use if",
    "use on",
    "use in",
    "use before",
    "use after",
    "use during",
    "use proactively",
    "used for",
    "used to",
    "useful for",
    "if the user",
    "if you",
    "trigger",
    "triggers",
    "triggered",
    "invoke",
    "activates",
    "quando",
    "sempre que",
    "use para",
    "usar para",
    "use ao",
    "use antes",
    "use depois",
    "se o usuario",
    "acione",
];

/// Acts that reach other people or cannot be undone, as a description or a name would put them.
pub(crate) const SIDE_EFFECTS: &str = "deploy deploys publish publishes release releases ship ships push pushes destroy destroys \
    wipe wipes purge purges drop drops delete deletes rollback implanta implantar publica publicar apaga apagar exclui excluir";

/// Signs that a body has the model ask first.
pub(crate) const ASKING: [&str; 13] = [
    "confirm",
    "ask the user",
    "ask before",
    "approval",
    "approve",
    "permission",
    "askuserquestion",
    "explicitly",
    "dry-run",
    "dry run",
    "pergunte",
    "aprova",
    "autoriza",
];

/// Signs that an author takes the skill to be confined.
pub(crate) const CONFINED: [&str; 18] = [
    "read-only",
    "readonly",
    "never modif",
    "never edit",
    "never write",
    "never change",
    "cannot modify",
    "cannot edit",
    "cannot write",
    "can only",
    "without modifying",
    "without making changes",
    "restricted to",
    "limited to these",
    "somente leitura",
    "apenas leitura",
    "nunca altera",
    "sem modificar",
];
