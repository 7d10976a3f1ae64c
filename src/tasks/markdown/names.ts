import { distance } from "fastest-levenshtein";

/** An aside has no meaning to us, but is plainly a section: never a title, and a heading even as a label. */
const NAMES = [
  ["title", /^(title|标题)$/],
  [
    "goal",
    /^((the |task |main )?(goal|objective|description|summary|overview|purpose|problem)s?|task|problem statement|describe the (bug|feature)|(任务|需求|问题|功能)?(目标|目的|描述|概述)|任务(说明)?|需求|问题)$/,
  ],
  [
    "files",
    /^((relevant |related |affected |key )?files?( involved| to (change|modify|read|touch))?|relevant code|(相关|涉及|关键)?的?(文件|档案)|相关代码)$/,
  ],
  ["constraints", /^((technical )?constraints?|restrictions?|rules|guardrails|(约束|限制)(条件)?)$/],
  [
    "beforeImplementation",
    /^(before (you )?(implement(ation|ing)?|start(ing)?|begin(ning)?|coding)|pre ?implementation|(在)?(实现|实施|实作|开始|开发|动手)之?前)$/,
  ],
  [
    "criteria",
    /^((acceptance |success |completion |exit )?criteri(a|on|as)|acceptance( tests?| checklist| conditions)?|acs?|done when|definition of done|dod|验收(标准|条件|准则|要求)?|(完成|成功|接受)(标准|条件|的?定义))$/,
  ],
  [
    "beforeCompletion",
    /^(before (you )?(complet(e|ion|ing)|finish(ing)?|submit(ting)?)|pre ?completion|(在)?(完成|结束|提交)之?前)$/,
  ],
  ["scope", /^(scope|in scope|allowed (files|paths)|(修改|改动)?范围|允许(修改)?的?(文件|档案))$/],
  [
    "aside",
    /^(notes|background|(additional )?context|references|out of scope|non goals|steps to reproduce|备注|背景|参考(资料)?|非目标|复现步骤)$/,
  ],
] as const;

export type SectionKind = (typeof NAMES)[number][0];

const TRADITIONAL = "標題務問說關鍵檔碼約條實開發動驗準則義結範圍許備註參資復驟與";
const SIMPLIFIED = "标题务问说关键档码约条实开发动验准则义结范围许备注参资复骤与";

const DECORATION = /:[a-z_]+:|\d\ufe0f?\u20e3|\p{Extended_Pictographic}|\ufe0f|\u200d|[*_【】[\]「」:?]/gu;
const NUMBER = /^(\(?(\d+(\.\d+)*|[一二三四五六七八九十]+)[.)、 ]|([ivx]+|[a-h])[.)])/;
const REMARK = /\(([^()]*)\)$/;
const BETWEEN_NAMES = /[/|&与和]| and |(?<=\p{sc=Han}) ?(?=[a-z])|(?<=[a-z]) ?(?=\p{sc=Han})/u;

/** `remarked` is for a heading that says more than its name, such as "Files (do not edit)". */
export function meaningOf(heading: string): { kind: SectionKind; remarked: boolean } | undefined {
  if (heading.length > 120) return undefined;

  const words = [...heading.normalize("NFKC").toLowerCase().replace(DECORATION, " ")]
    .map((character) => SIMPLIFIED[TRADITIONAL.indexOf(character)] ?? character)
    .join("")
    .replace(/(?<=\S)[-\s]+/g, " ")
    .trim()
    .replace(NUMBER, "");
  const kind = kindOf(words.replace(REMARK, "")) ?? misspelt(words.replace(REMARK, "").trim());
  const remark = REMARK.exec(words)?.[1] ?? "";
  return kind && { kind, remarked: !/^(optional|required|可选|必填|)$/.test(remark) && kindOf(remark) !== kind };
}

/** A heading can give its name twice, as in "目标 Goal", or with an aside, as in "Background and goal". */
function kindOf(words: string): SectionKind | undefined {
  const found = words.split(BETWEEN_NAMES).map((part) => NAMES.find(([, name]) => name.test(part.trim()))?.[0]);
  const [kind, ...others] = found.every((each) => each === "aside") ? found : found.filter((each) => each !== "aside");
  return others.every((other) => other === kind) ? kind : undefined;
}

/** Names that are long enough to be known through a slip or two. */
const LONG_NAMES = [
  "acceptance criteria",
  "success criteria",
  "definition of done",
  "relevant files",
  "constraints",
  "before implementation",
  "before completion",
];

function misspelt(words: string): SectionKind | undefined {
  const name = LONG_NAMES.find((each) => distance(words, each) <= 2);
  return name === undefined ? undefined : kindOf(name);
}
