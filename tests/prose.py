"""Short natural paragraphs, written for these tests, by language code."""

PARAGRAPHS = {
    "is": [
        "Veðrið á Vestfjörðum var með besta móti um helgina og margir notuðu tækifærið til að ganga á fjöll. "
        "Björgunarsveitin á Ísafirði minnir þó á að aðstæður geti breyst mjög hratt á þessum árstíma. Ferðafólk er "
        "því beðið um að skilja eftir ferðaáætlun, klæða sig vel og hafa með sér nesti, kort og fullhlaðinn síma.",
        "Bókasafnið í bænum verður opnað aftur á laugardaginn eftir miklar endurbætur sem hafa staðið yfir frá því í "
        "vor. Barnadeildin hefur verið stækkuð og á efri hæðinni er nú lesstofa með útsýni yfir höfnina. "
        "Forstöðumaður safnsins segir að gestum hafi fjölgað jafnt og þétt síðustu ár, einkum ungu fólki sem vill "
        "læra í ró og næði.",
        "Til þess að baka gott rúgbrauð þarf hvorki flókin áhöld né mikla reynslu, heldur fyrst og fremst þolinmæði. "
        "Mjölinu er blandað saman við súrmjólk, síróp og örlítið salt, og deigið er síðan sett í lokað form. Brauðið "
        "er bakað við vægan hita alla nóttina og bragðast best volgt með smjöri og reyktum silungi.",
        "Sjómenn á Austurlandi hafa orðið varir við óvenju mikið af síld í fjörðunum í haust. Fiskifræðingar telja "
        "líklegt að hlýrri sjór eigi þar hlut að máli, en vilja ekki fullyrða neitt fyrr en mælingum er lokið. "
        "Rannsóknarskip leggur af stað í næstu viku og gert er ráð fyrir að niðurstöðurnar verði kynntar fyrir jól.",
        "Nemendur í tíunda bekk hafa í vetur safnað sögum frá elstu íbúum sveitarinnar. Þeir heimsóttu fólkið, tóku "
        "viðtölin upp og skrifuðu þau síðan niður með aðstoð kennara sinna. Margt kom krökkunum á óvart, til dæmis "
        "hversu langt börn þurftu að ganga í skólann áður en brúin var byggð. Sögurnar koma út á bók í sumar.",
        "Sveitarstjórnin samþykkti á fundi sínum í gær að leggja nýjan hjólastíg meðfram ströndinni. Framkvæmdir "
        "eiga að hefjast þegar frost fer úr jörðu og þeim á að ljúka næsta haust. Nokkrir íbúar hafa lýst áhyggjum "
        "af fuglalífinu á svæðinu og þess vegna verður ekkert unnið við fjöruna á meðan æðarfuglinn liggur á eggjum.",
    ],
    "en": [
        "The harbour was quiet when the first boats came back on Tuesday morning, and the crews had little to show "
        "for a long night at sea. Older fishermen say that the herring have moved north with the colder water. A "
        "survey ship will leave next week to find out whether they are right, and its report is due before winter.",
        "Our town library opens again on Saturday after six months of repairs to the roof and the heating. The "
        "children's room has doubled in size, and there is now a quiet study upstairs with a view of the river. "
        "Staff expect a busy weekend, so they have asked readers to bring overdue books to the side entrance.",
        "Good rye bread takes more patience than skill. Mix the flour with buttermilk, syrup and a little salt, then "
        "press the dough into a tin with a tight lid. It should bake in a very low oven for the whole night. Let the "
        "loaf cool under a cloth before you cut it, and serve it with butter and smoked trout.",
        "Pupils at the village school have spent the winter collecting stories from their oldest neighbours. They "
        "recorded each visit and typed up the conversations with help from their teachers. Many were surprised to "
        "learn how far children had to walk before the bridge was built. The stories will be printed this summer, "
        "together with photographs lent by the families.",
        "The council voted last night to build a cycle path along the shore, ending an argument that has lasted for "
        "nearly ten years. Work should begin as soon as the ground thaws. Because several residents were worried "
        "about the birds that nest beside the beach, the builders have agreed to stay away from that stretch until "
        "the young have flown.",
        "Anyone who plans to cross the mountains in early spring should be ready for sudden changes in the weather. A "
        "clear morning can turn to thick snow within an hour, and the marked trail is easily lost. The rescue team "
        "advises walkers to leave their route with a friend, carry a paper map and turn back while there is "
        "still daylight.",
    ],
    "fo": [
        "Veðrið var av tí besta í vikuskiftinum, og nógv fólk nýttu høvið at ganga í fjøllunum. Løgreglan minnir tó "
        "á, at mjørkin kann koma sera skjótt um hesa tíðina av árinum. Tey, sum ætla sær ein túr, verða tí biðin um "
        "at siga onkrum frá, hvar tey fara, og at hava heit klæði og telefon við sær.",
        "Bókasavnið í býnum letur upp aftur leygardagin, eftir at tað hevur verið stongt síðan í vár. Barnadeildin "
        "er vorðin nógv størri, og á ovaru hædd er nú ein lesistova við útsýni yvir havnina. Leiðarin sigur, at "
        "alsamt fleiri hava vitjað seinastu árini, serliga ung, sum ynskja at lesa í friði og náðum.",
        "Býráðið samtykti á fundi í gjárkvøldið at gera eina nýggja gøtu fram við strondini. Arbeiðið skal eftir "
        "ætlan byrja í næsta mánaði og vera liðugt áðrenn jól. Nakrir borgarar hava sagt, at teir stúra fyri "
        "fuglalívinum á staðnum, og tí verður einki gjørt niðri í fjøruni, meðan æðan liggur á eggum.",
    ],
    "et": [
        "Linna raamatukogu avatakse laupäeval uuesti pärast pool aastat kestnud remonti. Lasteosakond on nüüd poole "
        "suurem ning teisel korrusel on vaikne lugemissaal, kust avaneb vaade jõele. Raamatukogu juhataja sõnul on "
        "külastajate arv viimastel aastatel pidevalt kasvanud. Eriti palju käib siin noori, kes otsivad õppimiseks "
        "rahulikku kohta ja soovivad pärast tunde sõpradega kokku saada.",
        "Hea rukkileiva küpsetamine nõuab rohkem kannatust kui oskusi. Jahu segatakse sooja vee ja juuretisega ning "
        "tainas jäetakse ööseks rätiku alla kerkima. Hommikul lisatakse sool, veidi suhkrut ja köömneid. Leib peab "
        "ahjus olema vähemalt tund aega ja seda ei tohi lõigata enne, kui see on täiesti jahtunud. Kõige paremini "
        "maitseb see või ja suitsukalaga.",
        "Vallavolikogu otsustas eile õhtul, et mere äärde ehitatakse uus jalgrattatee. Tööd algavad kevadel kohe, "
        "kui maa on sulanud, ja peaksid lõppema järgmise aasta sügiseks. Mitu kohalikku elanikku on väljendanud "
        "muret rannas pesitsevate lindude pärast. Seetõttu lubas ehitaja, et sellel lõigul ei tehta midagi enne, "
        "kui pojad on pesast välja lennanud.",
    ],
    "eu": [
        "Herriko liburutegia larunbatean irekiko dute berriro, sei hilabeteko konponketa lanak amaitu ondoren. "
        "Haurren gela lehen baino askoz handiagoa da orain, eta goiko solairuan ikasteko areto lasai bat prestatu "
        "dute. Arduradunak esan duenez, azken urteetan gero eta jende gehiago etortzen da, batez ere eskolatik "
        "irten eta lagunekin batera ikasi nahi duten gazteak.",
        "Arrantzaleak goizean goiz itzuli ziren portura, baina gau osoa itsasoan eman arren ez zuten arrain askorik "
        "ekarri. Zaharrenek diote antxoa iparraldera joan dela, ura gero eta beroagoa dagoelako. Ikerketa ontzi bat "
        "datorren astean aterako da hori egia den jakiteko, eta emaitzak negua hasi baino lehen aurkeztuko dituzte "
        "herriko kofradian egingo den bileran.",
        "Udalak atzo erabaki zuen kostaldean bizikletentzako bide berri bat egitea, ia hamar urteko eztabaidaren "
        "ondoren. Lanak udaberrian hasiko dira eta udazkenerako amaituta egotea espero dute. Bizilagun batzuk "
        "kezkatuta daude hondartzaren ondoan habia egiten duten hegaztiengatik, eta horregatik langileek ez dute "
        "inguru horretan ezer egingo txitak hegan hasi arte. Auzo elkarteak begi onez ikusi du erabakia.",
    ],
    "de": [
        "Die Stadtbücherei öffnet am Samstag wieder, nachdem das Dach und die Heizung ein halbes Jahr lang erneuert "
        "wurden. Die Kinderabteilung ist jetzt doppelt so groß, und im oberen Stockwerk gibt es einen ruhigen "
        "Lesesaal mit Blick auf den Fluss. Die Leiterin rechnet mit vielen Besuchern und bittet darum, ausgeliehene "
        "Bücher am Seiteneingang zurückzugeben.",
        "Wer im Frühjahr über die Berge wandern möchte, sollte mit einem plötzlichen Wetterwechsel rechnen. Auf "
        "einen klaren Morgen kann innerhalb einer Stunde dichter Schneefall folgen, und der markierte Weg ist dann "
        "kaum noch zu erkennen. Die Bergwacht rät deshalb, eine Karte mitzunehmen, Freunden die Route zu nennen und "
        "rechtzeitig vor der Dunkelheit umzukehren.",
        "Der Gemeinderat hat gestern Abend beschlossen, am Ufer einen neuen Radweg zu bauen. Die Arbeiten sollen "
        "beginnen, sobald der Boden aufgetaut ist, und bis zum Herbst dauern. Weil sich mehrere Anwohner um die "
        "Vögel sorgen, die dort im Schilf brüten, wird auf diesem Abschnitt erst gebaut, wenn die Jungen ihre "
        "Nester verlassen haben.",
    ],
}
